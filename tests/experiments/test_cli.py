import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import fortress_env
from fortress_env.terminal import printable
from tests.helpers import FORTRESS, allow_ctrl_c, files_under, fortress, play_out, read_jsonl


@pytest.mark.parametrize("command", ["evaluate --agent random --deals 1-5", "games fortress-4x4"])
def test_a_reader_that_leaves_early_costs_no_file(command, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    words = [*FORTRESS, *command.split(), "--summary", tmp_path / "s.json"]
    status = subprocess.call(words, stdout=writer, stderr=writer, env=os.environ | {"PYTHONUNBUFFERED": "1"})
    os.close(writer)
    assert (status, json.loads((tmp_path / "s.json").read_text())["format"]) == (0, 1)


def test_deal_pipes_into_solve():
    board = fortress("deal", 2, "--game", "freecell").stdout
    printed = fortress("solve", "-", "--game", "freecell", input=board).stdout.splitlines()
    position = fortress_env.parse_board(board, "freecell")
    for line in printed[1:-1]:
        position = fortress_env.replay(position, [fortress_env.parse_action(position, line.split(". ")[1])])[
            1
        ]
    assert position.cards_up == 52
    assert printed[-1] == "1 winnable, 0 unwinnable, 0 unknown"


def test_solve_writes_a_line_for_each_deal_in_order(tmp_path):
    result = fortress(
        "solve", "--deals", "2,1,pysol:123456,3-40", "--jobs", 2, "--most-cards", "--out", tmp_path / "o"
    )
    lines = read_jsonl(tmp_path / "o")
    assert [line["deal"] for line in lines] == [2, 1, "pysol:123456", *range(3, 41)]
    wins = sum(line["verdict"] == "winnable" for line in lines)
    assert result.stdout.startswith(f"{wins} winnable, {41 - wins} unwinnable, 0 unknown\n")
    for line in lines:
        assert play_out("fortress", line["actions"], deal=line["deal"])[2]["is_success"] == (
            line["most_cards"] == 52
        )


def test_a_bad_file_does_not_cost_the_others(tmp_path):
    (tmp_path / "good").write_text(str(fortress_env.deal(2)))
    (tmp_path / "bad").write_bytes(b"\xff\xfe\x00")
    (tmp_path / "huge").write_bytes(b" " * 70_000)
    result = fortress("solve", "bad", "absent", "good", "huge", ".", "--out", "out", cwd=tmp_path)
    assert (result.returncode, result.stdout.splitlines()[0]) == (1, "good: winnable")
    errors = [line.split(": ")[1] for line in result.stderr.splitlines() if "compiling" not in line]
    assert errors == ["bad", "absent", "huge", "."]
    assert [(line["deal"], line["file"]) for line in read_jsonl(tmp_path / "out")] == [(None, "good")]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("deal 99999999999", "a deal is a number"),
        ("deal 1 --game chess", "unknown game"),
        ("solve", "either --deals or"),
        ("solve --deals 1-5 --jobs 0", "jobs"),
        ("solve --deals 1-5 --out .", "directory"),
        ("evaluate --agent nobody", "unknown agent"),
        ("evaluate --agent no_module:Agent", "no_module"),
        ("evaluate --deals 1 --seeds 1", "not both"),
    ],
)
def test_errors_are_one_line(arguments, cause):
    result = fortress(*arguments.split())
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_an_agent_from_the_working_folder(tmp_path):
    (tmp_path / "mine.py").write_text(
        "class First:\n def act(self, seen, masks, episodes): return masks.argmax(1)"
    )
    assert (
        "| mine:First |"
        in fortress("evaluate", "--agent", "mine:First", "--deals", "1-5", cwd=tmp_path).stdout
    )


def test_earlier_results_are_kept(tmp_path):
    (tmp_path / "out").write_text("precious")
    fortress("solve", "--deals", "1-3", "--out", tmp_path / "out")
    assert (tmp_path / "out.1.bak").read_text() == "precious"
    assert len(read_jsonl(tmp_path / "out")) == 3


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_keeps_the_finished_episodes(jobs, tmp_path):
    out = tmp_path / "out"
    command = [
        *FORTRESS,
        "evaluate",
        "--agent",
        "solver",
        "--deals",
        "1-100000000",
        "--jobs",
        str(jobs),
        "--out",
        out,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=allow_ctrl_c) as process:
        while process.poll() is None and not (out.exists() and out.stat().st_size > 20_000):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert (process.returncode, errors.splitlines()[-1]) == (130, "fortress: interrupted")
    deals = [line["deal"] for line in read_jsonl(out)]
    assert deals == list(range(1, len(deals) + 1))


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_narrow_console_gets_plain_letters(encoding, run, monkeypatch):
    def printed(*arguments):
        monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding))
        assert run(*arguments) == 0
        stream.flush()
        return stream.buffer.getvalue().decode(encoding)

    position = fortress_env.deal(2)
    Path("牌\udcff").write_text(str(position))
    for line in printed("solve", "--deals", 2).splitlines()[1:-1]:
        position = fortress_env.replay(position, [fortress_env.parse_action(position, line[6:])])[1]
    assert position.cards_up == 52
    assert printed("solve", "牌\udcff").startswith("??: winnable")
    assert "68.170%" in printed("study", "--game", "beleaguered-castle", "--deals", "1-2")
    assert "Won" in printed("watch", "--agent", "solver", "--deal", 2, "--terminal")


NAME = "a\x1b]0;title\x07\x9b2J\rb"


@pytest.mark.parametrize(
    "arguments",
    [
        ["solve", NAME],
        ["solve", f"{NAME}.absent"],
        ["solve", "--deals", "1-3", "--out", NAME],
        ["solve", "--deals", "1-3", "--out", NAME, "--resume"],
        ["solve", "--deals", "1-3", "--out", f"{NAME}/inside"],
        ["solve", f"--{NAME}"],
        ["deal", 1, NAME],
        ["watch", "--agent", "random", "--deal", 1, "--out", f"{NAME}.html"],
    ],
    ids=lambda arguments: printable(arguments),
)
def test_escape_codes_in_a_name_are_not_echoed(arguments, run, capsys):
    Path(NAME).write_text(str(fortress_env.deal(1)))
    status = run(*arguments)
    said = "".join(capsys.readouterr()) + str(status)
    assert "title" in said
    assert said.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import sys; sys.exit(0)", "SystemExit"),
        ("class A:\n def act(self, *_): raise SystemExit(0)", "SystemExit"),
        ("class A:\n def act(self, *_): raise KeyError", "KeyError"),
        ("class A:\n def act(self, *_): raise OSError('\\x1b[2J')", "OSError: ?[2J"),
    ],
)
def test_an_agent_that_fails_fails_the_command(source, cause, run, tmp_path, monkeypatch):
    (tmp_path / f"{tmp_path.name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    assert cause in run("evaluate", "--agent", f"{tmp_path.name}:A", "--deals", 2)


def test_repeated_deals_and_files_count_once(run, capsys):
    run("solve", "--deals", "2,2,2,2,1")
    assert capsys.readouterr().out.startswith("1 winnable, 1 unwinnable")
    run("study", "--deals", "1-20,11-30", "--summary", "study")
    assert json.loads(Path("study").read_text())["winnable"]["total"] == 30
    for name in ("one", "copy"):
        Path(name).write_text(str(fortress_env.deal(2)))
    capsys.readouterr()
    run("solve", "one", Path("one").absolute(), "copy")
    assert capsys.readouterr().out == "one: winnable\ncopy: winnable\n2 winnable, 0 unwinnable, 0 unknown\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("evaluate --out new --summary new", "same place"),
        ("evaluate --out new.png --plot folder/../new.png", "same place"),
        ("evaluate --out board --summary link", "same place"),
        ("evaluate --summary new --plot new/wins.png", "same place"),
        ("evaluate --summary board/new", "Not a directory"),
        ("evaluate --plot board/new.png", "Not a directory"),
        ("evaluate --plot new.pgf", "name a .png"),
        ("study --summary new.png --plot new.png", "same place"),
        ("study --summary folder", "directory"),
        ("study --deals=", "no deals"),
        ("solve --deals 2 --out folder", "directory"),
        ("solve board --out folder", "directory"),
        ("solve link --out board", "same place"),
        ("bench --summary folder", "directory"),
        ("bench --fortress-peer board", "not a program"),
    ],
)
def test_a_bad_destination_is_refused_before_the_job(arguments, cause, run, tmp_path, monkeypatch):
    for starter in (
        "evaluation.evaluator.evaluate",
        "benchmarks.run_benchmarks",
        "jobs.executors.make_executor",  # last, so that importing the others does not bind its stand-in
    ):
        monkeypatch.setattr(f"fortress_experiments.{starter}", lambda *_, **__: pytest.fail("the job began"))
    Path("folder").mkdir()
    Path("board").write_text(str(fortress_env.deal(2)))
    os.symlink("board", "link")
    before = files_under(tmp_path)
    assert cause in run(*arguments.split())
    assert files_under(tmp_path) == before


@pytest.mark.parametrize(
    "command",
    [
        "evaluate --agent random --deals 2 --summary F.svg",
        "evaluate --agent random --deals 2 --plot F.svg",
        "study --deals 2 --summary F.svg",
        "study --deals 2 --plot F.svg",
        "solve --deals 2 --out F.svg",
        "bench --only envs --scale 0.001 --summary F.svg",
    ],
)
def test_every_output_keeps_an_earlier_file(command, run):
    Path("F.svg").write_text("precious")
    assert run(*command.split()) == 0
    assert sorted(os.listdir()) == ["F.svg", "F.svg.1.bak"]
    assert Path("F.svg.1.bak").read_text() == "precious"
    assert Path("F.svg").read_text().startswith("<?xml" if "--plot" in command else "{")


def test_a_comparison_does_not_load_scipys_statistics():
    code = "import sys, fortress_experiments as x; str(x.evaluate(['random', 'solver'], '1-30'))"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'scipy.stats' not in sys.modules"], check=True)


def test_help_loads_nothing_heavy():
    code = "import sys, fortress_experiments.cli; print({'numpy', 'gymnasium', 'torch'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
