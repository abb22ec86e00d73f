"""Results files and summaries, byte for byte as release 0.1.0 wrote them."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from fortress_experiments import evaluate
from fortress_experiments.jobs.results_file import read_lines
from fortress_experiments.watching import load_replay
from tests.helpers import ROOT, read_jsonl

RELEASED = ROOT / "tests" / "released" / "results"
THREE_AGENTS = "evaluate --agent random --agent heuristic --agent solver"


class Careless:
    """The agent of illegal.jsonl, whose `period` was 3."""

    def __init__(self, period):
        self.period = period

    def reset(self, game, seeds):
        self.steps = 0

    def act(self, observations, masks, episodes):
        self.steps += 1
        return masks.argmin(axis=1) if self.steps % self.period == 1 else masks.argmax(axis=1)


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.jsonl")), ids=lambda path: path.name)
def test_every_line_opens(path):
    lines = read_jsonl(path)
    assert list(read_lines(path)) == lines
    for number, line in enumerate(lines, 1):
        assert load_replay(path, number).recording.actions == line["actions"]


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("evaluate.jsonl", f"{THREE_AGENTS} --deals 1-6,pysol:40000,7-9"),
        ("seeds.jsonl", "evaluate --agent random --seeds 0-3 --game citadel"),
        ("solve.jsonl", "solve --deals 1-9 --most-cards"),
        ("small-budget.jsonl", "solve --deals 1-12 --positions 20"),
    ],
)
def test_a_file_is_extended_to_the_totals_of_a_fresh_run(name, command, run, capsys):
    shutil.copy(RELEASED / name, "out")
    assert run(*command.split(), "--out", "out", "--resume") == 0
    resumed = capsys.readouterr().out
    run(*command.split(), "--out", "fresh")
    assert resumed == capsys.readouterr().out
    assert Path("out").read_bytes().startswith((RELEASED / name).read_bytes())
    assert [line["deal"] for line in read_jsonl("out")] == [line["deal"] for line in read_jsonl("fresh")]


@pytest.mark.parametrize(
    ("name", "command", "cause"),
    [
        ("small-budget.jsonl", "solve --deals 1-12", "budget"),
        ("solve.jsonl", "solve --deals 1-9 --most-cards --positions 20", "budget"),
        ("repeats.jsonl", "solve --deals 2,2,1,3", "line 2 "),
    ],
)
def test_a_file_that_would_give_a_false_score_is_left_alone(name, command, cause, run):
    shutil.copy(RELEASED / name, "out")
    assert cause in run(*command.split(), "--out", "out", "--resume")
    assert Path("out").read_bytes() == (RELEASED / name).read_bytes()


def test_illegal_actions_and_a_changed_agent_are_found_from_the_actions(tmp_path):
    def score(period, **options):
        return evaluate({"careless:Careless": Careless(period)}, "1-2", **options).scores["careless:Careless"]

    out = shutil.copy(RELEASED / "illegal.jsonl", tmp_path)
    assert score(3, out=out, resume=True) == score(3)
    assert score(3).illegal == 3
    with pytest.raises(ValueError, match="has changed"):
        score(4, out=out, resume=True)


@pytest.mark.parametrize("name", ["evaluate.json", "study.json"])
def test_a_summarys_command_gives_its_figures_again(name, run):
    stored = json.loads((RELEASED / name).read_text())
    assert run(*shlex.split(stored["command"])[1:]) == 0
    fresh = json.loads(Path(name).read_text())
    for figures in fresh.get("agents", {}).values():
        assert figures.pop("illegal") == 0
    if "table" in fresh:
        assert (fresh.pop("game"), fresh.pop("positions")) == ("fortress", 10_000_000)
        assert (fresh["table"].pop("winnable deals"), fresh["table"].pop("undecided share")) == (
            "8",
            "0.000%",
        )
    for pair in stored.get("comparisons", []):
        pair["p_value"] = pytest.approx(pair["p_value"])
    assert fresh | {"machine": None} == stored | {"machine": None}
