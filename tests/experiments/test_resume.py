import json
import os
import resource
from concurrent.futures import ThreadPoolExecutor

import pytest

from fortress_env import GAMES, Budget, FortressError
from fortress_experiments import evaluate
from fortress_experiments.jobs.deal_list import DealList
from fortress_experiments.jobs.executors import Inline
from fortress_experiments.jobs.results_file import ResultsFile
from fortress_experiments.jobs.runner import run_job
from fortress_experiments.solving.verdicts import SolvingTask
from tests.helpers import fortress

AGENTS = ["random", "heuristic"]


def solve(out, deals="1-6", game="fortress", counts_cards=False, resume=False):
    task = SolvingTask(GAMES[game], Budget(), True, counts_cards)
    return run_job(task, DealList(deals), Inline(), out=out, resume=resume)


def play(out, agents=AGENTS, deals="1-6", **options):
    return evaluate(agents, deals, out=out, **options)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.mark.parametrize(
    ("job", "options"),
    [
        (solve, {"deals": "2,pysol:40000,1"}),
        (solve, {"deals": "1-3", "counts_cards": True}),
        (play, {"deals": None, "seeds": "0-2"}),
    ],
)
def test_a_file_cut_anywhere_is_finished_to_the_same_bytes_and_totals(job, options, out):
    totals, whole = job(out, **options), out.read_bytes()
    line_ends = [at + 1 for at, byte in enumerate(whole) if byte == ord("\n")]
    for cut in {*range(0, len(whole), 17), *(end + shift for end in line_ends for shift in (-1, 0, 1))}:
        out.write_bytes(whole[:cut])
        assert job(out, resume=True, **options) == totals
        assert out.read_bytes() == whole
    assert list(out.parent.iterdir()) == [out]


def test_finished_deals_are_not_played_again(out):
    class Counting:
        episodes = 0

        def reset(self, game, seeds):
            self.episodes += len(seeds)

        def act(self, observations, masks, episodes):
            return masks.argmax(axis=1)

    play(out, {"first": Counting(), "second": "random"})
    out.write_bytes(b"".join(out.read_bytes().splitlines(keepends=True)[:9]))  # four deals and a half
    play(out, {"first": (agent := Counting()), "second": "random"}, resume=True)
    assert agent.episodes == 2


@pytest.mark.parametrize("tail", [b"", b"\n\n", b"\0" * 4096, b'{"game": "fortr\0\0\0'])
def test_a_job_can_be_started_and_extended_by_resuming(tail, out, tmp_path):
    solve(out, "1-3", resume=True)
    out.write_bytes(out.read_bytes() + tail)
    assert solve(out, "1-6", resume=True) == solve(tmp_path / "whole", "1-6")
    assert out.read_bytes() == (tmp_path / "whole").read_bytes()


def assert_refused(job, out, reason, **options):
    before = out.read_bytes()
    with pytest.raises(FortressError, match=reason):
        job(out, resume=True, **options)
    assert out.read_bytes() == before


@pytest.mark.parametrize(
    ("first", "second", "options", "reason"),
    [
        (solve, solve, {"game": "citadel"}, "line 1 .* its game is 'fortress', not 'citadel'"),
        (solve, solve, {"deals": "1-3,9-20"}, "line 4 .* its deal is 4, not 9"),
        (solve, solve, {"deals": "1-5"}, "line 6 .* the job ends before it"),
        (solve, solve, {"counts_cards": True}, "has no 'most_cards'"),
        (lambda out: solve(out, counts_cards=True), solve, {}, "also has 'most_cards'"),
        (solve, play, {}, "has no 'agent'"),
        (play, solve, {}, "also has 'agent'"),
        (play, play, {"agents": AGENTS[::-1]}, "its agent is 'random', not 'heuristic'"),
        (play, play, {"agents": [*AGENTS, "solver"]}, "line 3 "),
    ],
)
def test_another_jobs_file_is_left_alone(first, second, options, reason, out):
    first(out)
    assert_refused(second, out, reason, **options)


@pytest.mark.parametrize(
    "text",
    ["my notes", "[1]\n", '{"game": "fortress", "deal": 77, "verdict": "winnable"}', "{" * 2**21],
    ids=lambda text: text[:10],
)
def test_other_content_is_not_taken_for_a_cut_line(text, out):
    out.write_text(text)
    assert_refused(solve, out, "line 1")


@pytest.mark.parametrize("job", [solve, play])
def test_a_line_with_a_missing_or_wrong_key_is_named(job, out):
    job(out)
    first, second, *rest = out.read_text().splitlines(keepends=True)
    line = json.loads(second)
    lacking = [{key: line[key] for key in line if key != lost} for lost in line if lost != "format"]
    for damaged in [*lacking, *(line | {key: "?"} for key in line)]:
        out.write_text("".join([first, json.dumps(damaged) + "\n", *rest]))
        assert_refused(job, out, "line 2 ")


def test_a_full_disk_keeps_whole_lines_and_resume_finishes_them(out, tmp_path):
    command = ["evaluate", "--deals", "1-100", "--out"]
    complete = fortress(*command, tmp_path / "whole")
    whole, limit = (tmp_path / "whole").read_bytes(), 9000
    for resume in ([], ["--resume"]):  # the second run starts with the disk already full
        full = fortress(
            *command, out, *resume, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit,) * 2)
        )
        assert (full.returncode, full.stdout, len(full.stderr.splitlines())) == (1, "", 1)
        assert "File too large" in full.stderr
        assert out.read_bytes() == whole[: whole.rindex(b"\n", 0, limit) + 1]
    assert fortress(*command, out, "--resume").stdout == complete.stdout
    assert out.read_bytes() == whole


@pytest.mark.parametrize("resume", [False, True])
def test_two_jobs_cannot_write_one_file(resume, out):
    with ResultsFile(out), pytest.raises(FortressError, match="still writing"):
        solve(out, resume=resume)


def test_a_job_that_fails_at_once_leaves_the_earlier_file_in_place(out):
    class Broken:
        def act(self, observations, masks, episodes):
            raise KeyError

    out.write_text("precious")
    with pytest.raises(FortressError, match="KeyError"):
        play(out, Broken())
    assert (list(out.parent.iterdir()), out.read_text()) == ([out], "precious")


def test_a_named_pipe_is_written_but_not_resumed(out, tmp_path):
    solve(out)
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(pipe.read_bytes)
        solve(pipe)
    assert reading.result() == out.read_bytes()
    with pytest.raises(FortressError, match="ordinary file"):
        solve(pipe, resume=True)


def test_resume_needs_a_file():
    with pytest.raises(FortressError, match="needs the --out"):
        solve(None, resume=True)
