import json
import runpy

import fortress_env
from tests.commands import run_forked
from tests.helpers import ROOT, fortress, make

EXAMPLES = ROOT / "examples"


def run(name, *arguments, cwd=None):
    done = run_forked(EXAMPLES / name, *arguments, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


def mean_cards(table, agent):
    return float(next(row for row in table.splitlines() if row.startswith(f"| {agent} ")).split("|")[5])


def test_own_agent_beats_random_play_from_python_and_from_the_command():
    printed, name = run("own_agent.py"), "own_agent:FoundationsFirst"
    assert mean_cards(printed, "FoundationsFirst") > mean_cards(printed, "random")
    command = fortress("evaluate", "--agent", name, "--deals", "1-200", "--jobs", 2, cwd=EXAMPLES)
    assert mean_cards(command.stdout, name) == mean_cards(printed, "FoundationsFirst")


def test_tree_search_is_short_and_wins_most_winnable_deals():
    path, deals = EXAMPLES / "tree_search.py", range(1, 41)
    assert len(path.read_text().splitlines()) < 80
    wins = runpy.run_path(str(path))["search"](deals)
    assert len(wins) >= 0.8 * fortress_env.solve_many(deals).winnable.sum() > 4
    for deal, actions in wins.items():
        env = make(on_illegal="raise", **fortress_env.ALL_ASSISTS)
        env.reset(options={"deal": deal})
        assert [env.step(action) for action in actions][-1][4]["is_success"]


def test_own_maskable_ppo_trains_and_is_scored(tmp_path):
    assert mean_cards(run("own_maskable_ppo.py", "512", cwd=tmp_path), "sb3-assisted:own_ppo.zip") > 0


def test_the_readme_shows_the_first_experiment_as_it_is():
    program = (EXAMPLES / "first_experiment.py").read_text().split('"""\n\n')[1]
    assert program in (ROOT / "README.md").read_text("utf-8")


def test_the_own_method_experiment_trains_scores_and_draws_each_method(tmp_path):
    example = runpy.run_path(str(EXAMPLES / "own_method.py"))
    example["PPO"].update(envs=16)
    example["METHODS"]["curriculum"][1].update(envs=16)
    example["main"](tmp_path, steps=1, seeds=2, deals="1-20")
    agents = json.loads((tmp_path / "own-method.json").read_text())["agents"]
    assert [len(agents[name]["seeds"]) for name in ("reward", "curriculum", "labels")] == [2, 2, 2]
    assert (tmp_path / "own-method.png").stat().st_size > 1000
