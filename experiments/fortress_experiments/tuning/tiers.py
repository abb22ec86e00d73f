"""python -m fortress_experiments.tuning.tiers FIRST_POLICY

Remakes fortress_env/tiers.json. FIRST_POLICY is the folder weights/fortress of release 0.1.0.
"""

import json
from importlib import resources
from pathlib import Path

import numpy as np

from fortress_agents import Agent, make_agent
from fortress_agents.episodes import play
from fortress_env import get_game, solve_many
from fortress_env.deals import LAST_EVALUATION_DEAL, deal_compacts
from fortress_env.errors import FortressError
from fortress_env.files import write_file
from fortress_env.tiers import FILE_NAME, TIERS
from fortress_experiments.cli.script import run_script

_FIRST_DEAL = 10_001  # after the benchmark's
_AT_ONCE = 2000
_GAME = get_game("fortress")


def _wins(agent: Agent, deals: np.ndarray) -> np.ndarray:
    return np.array(
        [each.outcome == "won" for each in play(agent, _GAME, deal_compacts(deals, _GAME))], np.bool_
    )


def find_tiers(policy: Agent, size: int, at_once: int = _AT_ONCE) -> dict[str, list[int]]:
    """The lowest winnable deals that `heuristic` wins; that only `policy` wins; and that both lose."""
    tiers: dict[str, list[int]] = {name: [] for name in TIERS}
    heuristic = make_agent("heuristic")
    for first in range(_FIRST_DEAL, LAST_EVALUATION_DEAL + 1, at_once):
        deals = np.arange(first, min(first + at_once, LAST_EVALUATION_DEAL + 1))
        deals = deals[solve_many(deals).winnable]
        is_easy = _wins(heuristic, deals)
        is_medium = _wins(policy, others := deals[~is_easy])
        for name, found in zip(TIERS, (deals[is_easy], others[is_medium], others[~is_medium]), strict=True):
            tiers[name] = (tiers[name] + found.tolist())[:size]
        if all(len(listed) == size for listed in tiers.values()):
            return tiers
    raise FortressError(f"the evaluation deals do not hold {size:,} for each tier")


def remake(first_policy: Path) -> None:
    tiers = find_tiers(make_agent(f"policy:{first_policy}"), 1000)
    lines = ",\n".join(
        f' "{name}": {json.dumps(deals, separators=(",", ":"))}' for name, deals in tiers.items()
    )
    write_file(
        Path(str(resources.files("fortress_env") / FILE_NAME)),
        f"{{\n{lines}\n}}\n".encode(),
        keep_older=False,
    )


if __name__ == "__main__":
    run_script(remake)
