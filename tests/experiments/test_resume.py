import json
import os
import resource
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fortress_agents import make_agent
from fortress_env import GAMES, Budget, FortressError, solve_many
from fortress_env.deal_list import DealList
from fortress_experiments import evaluate
from fortress_experiments.jobs.executors import Inline
from fortress_experiments.jobs.results_file import ResultsFile
from fortress_experiments.jobs.resuming import Resumption
from fortress_experiments.jobs.runner import run_job
from fortress_experiments.solving.verdicts import SolvingTask
from tests.helpers import fortress, read_jsonl

AGENTS = ["random", "heuristic"]


def solve(out, deals="1-6", game="fortress", counts_cards=False, resume=False, budget=None):
    task = SolvingTask(GAMES[game], budget or Budget(), True, counts_cards)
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


def test_only_a_sample_of_the_finished_deals_is_played_again(out):
    class Counting:
        episodes = 0

        def reset(self, game, seeds):
            self.episodes += len(seeds)

        def act(self, observations, masks, episodes):
            return masks.argmax(axis=1)

    play(out, {"first": Counting(), "second": "random"}, "1-4200")
    play(out, {"first": (agent := Counting()), "second": "random"}, "1-4202", resume=True)
    assert 2 + 32 <= agent.episodes <= 2 + 64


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
    lacking = [
        {key: line[key] for key in line if key != lost} for lost in line if lost not in ("format", "illegal")
    ]
    for damaged in [*lacking, *(line | {key: "?"} for key in line)]:
        out.write_text("".join([first, json.dumps(damaged) + "\n", *rest]))
        assert_refused(job, out, "line 2 ")


def rewrite(out, lines):
    out.write_text("".join(json.dumps(line) + "\n" for line in lines))


class Trained:
    """Plays the heuristic's moves, and gives up at step `patience`."""

    def __init__(self, patience):
        self.patience, self.inner = patience, make_agent("heuristic")
        self.observation = self.inner.observation

    def reset(self, game, seeds):
        self.steps = 0
        self.inner.reset(game, seeds)

    def act(self, observations, masks, episodes):
        self.steps += 1
        return (
            self.inner.act(observations, masks, episodes) if self.steps < self.patience else [-1] * len(masks)
        )


@pytest.mark.parametrize("options", [{"deals": "1-400"}, {"deals": "1-300", "jobs": 2}])
def test_a_changed_agent_is_refused_though_few_deals_show_it(options, out):
    play(out, ["random", Trained(500)], "1-300")
    lengths = sorted(len(line["actions"]) for line in read_jsonl(out)[1::2])
    out.write_bytes(out.read_bytes() + b'{"game": "fortr' * (options["deals"] == "1-400"))
    assert_refused(
        play, out, "agent 'Trained' has changed", agents=["random", Trained(lengths[-3])], **options
    )


@pytest.mark.parametrize("job", [solve, play])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (Budget(20), Budget()),
        (Budget(), Budget(20)),
        (Budget(20), Budget(21)),
        (Budget(megabytes=64), Budget()),
        (Budget(seconds=50), Budget(seconds=60)),
    ],
)
def test_a_changed_budget_is_refused_and_the_same_one_goes_on(job, first, second, out, tmp_path):
    job(out, budget=first)
    assert_refused(job, out, "budget", deals="1-9", budget=second)
    assert job(out, deals="1-9", budget=first, resume=True) == job(
        tmp_path / "whole", deals="1-9", budget=first
    )
    assert out.read_bytes() == (tmp_path / "whole").read_bytes()


def test_a_smaller_budget_is_refused_though_one_deal_in_hundreds_shows_it(out):
    hardest = np.sort(solve_many(range(1, 501)).positions)[-2:].mean()
    solve(out, "1-500")
    assert_refused(solve, out, "budget", deals="1-600", budget=Budget(int(hardest)))


@pytest.mark.parametrize(
    ("job", "pick", "damage"),
    [
        *(
            (play, {"agent": "random", "deal": 2}, damage)
            for damage in [
                {"cards": 999},
                {"cards": 17},
                {"cards": True},
                {"blunder": -5},
                {"blunder": 400},
                {"illegal": -1},
                {"illegal": 1},
                {"illegal": None},
                {"outcome": "won"},
                {"outcome": "loop"},
                {"actions": [999]},
                {"actions": [1.5, None, []]},
                {"actions": [0] * 501},
                {"verdict": "unwinnable"},
                {"deal": 2.0},
            ]
        ),
        (play, {"outcome": "won"}, {"outcome": "stuck"}),
        (play, {"outcome": "won"}, {"blunder": 3}),
        (play, {"outcome": "won"}, {"actions": []}),
        (play, {"agent": "heuristic", "deal": 1}, {"verdict": "unknown"}),
        (solve, {"deal": 2}, {"actions": []}),
        (solve, {"deal": 2}, {"verdict": "unwinnable"}),
        (solve, {"deal": 2}, {"most_cards": 51}),
        (solve, {"deal": 1}, {"verdict": "winnable"}),
        (solve, {"deal": 1}, {"most_cards": 52}),
        (solve, {"deal": 1}, {"most_cards": -1}),
        (solve, {"deal": 1}, {"most_cards": 999}),
    ],
    ids=lambda each: getattr(each, "__name__", str(each)[:30]),
)
def test_an_impossible_line_is_refused_whether_or_not_it_is_sampled(job, pick, damage, out, monkeypatch):
    options = {"counts_cards": True} if job is solve else {}
    job(out, **options)
    lines = read_jsonl(out)
    at = next(at for at, line in enumerate(lines) if pick.items() <= line.items())
    lines[at] |= damage
    rewrite(out, lines)
    monkeypatch.setattr(Resumption, "_do_again", lambda *_: None)
    assert_refused(job, out, f"line {at + 1} ", **options)


class Erratic:
    """Often illegal, and now and then it concedes or gives up."""

    def reset(self, game, seeds):
        self.chances = [np.random.default_rng(seed) for seed in seeds]

    def act(self, observations, masks, episodes):
        return [self.choose(mask, self.chances[each]) for mask, each in zip(masks, episodes, strict=True)]

    def choose(self, mask, chance):
        legal = np.flatnonzero(mask)
        actions = [legal[chance.integers(len(legal))], chance.integers(len(mask)), len(mask) - 1, -1]
        return actions[np.searchsorted([0.6, 0.9, 0.997], chance.random())]


@pytest.mark.parametrize(
    ("game", "deals"), [("fortress", "1-200"), ("freecell", "1-9"), ("streets-and-alleys", "1-20")]
)
@pytest.mark.parametrize("budget", [Budget(1), Budget(300)])
def test_no_true_line_is_taken_for_an_impossible_one(game, deals, budget, out, tmp_path):
    played = {"agents": [Erratic(), "heuristic"], "deals": deals, "game": game, "budget": budget}
    assert play(out, **played) == play(out, resume=True, **played)
    solved = {"deals": deals, "game": game, "budget": budget, "counts_cards": True}
    assert solve(tmp_path / "solved", **solved) == solve(tmp_path / "solved", resume=True, **solved)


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
