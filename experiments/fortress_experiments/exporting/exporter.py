"""Plays an agent's games and saves them as a Minari dataset."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium

from fortress_agents.episodes import Episode
from fortress_env.deal_list import Chunk, DealList
from fortress_env.deals import Deal, deal_compacts
from fortress_env.errors import FortressError, import_extra
from fortress_env.games import Game, get_game
from fortress_env.terminal import printable
from fortress_experiments.jobs.agent_pool import AgentPool
from fortress_experiments.jobs.chunking import in_order
from fortress_experiments.jobs.executors import make_executor
from fortress_experiments.jobs.progress import progress_bar

# Seeds give deals at random, so these were checked: they share none with seeds 0 to 9,999,999, nor with the
# first million validation seeds, which start at 2**63. No seed gives a benchmark deal.
DEFAULT_SEEDS = range(4 * 10**18, 4 * 10**18 + 1000)
_LARGEST_CHUNK = 256


class Export(NamedTuple):
    path: Path
    episodes: int
    steps: int
    wins: int
    left_out: int  # losses under `wins_only`, and games given up before a move, which Minari cannot store

    def __str__(self) -> str:
        left_out = f" ({self.left_out} more left out)" if self.left_out else ""
        place = printable(self.path)
        return f"{self.episodes} episodes{left_out}, {self.wins} won, {self.steps} steps, in {place}"


def export(
    dataset_id: str,
    agent: Any = "solver",
    deals: Any = None,
    *,
    seeds: Any = None,
    game: Game | str = "fortress",
    observation: str = "planes",
    reward: str = "cards",
    wins_only: bool = False,
    overwrite: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: bool = True,
) -> Export:
    """Save one episode for each deal (by default, those of `DEFAULT_SEEDS`) for `minari.load_dataset`.

    The files depend on neither `jobs` nor `scheduler`.
    """
    import_extra("h5py", "datasets")  # Minari would ask for it only once the work had begun
    datasets = import_extra("fortress_experiments.exporting.minari_dataset", "datasets")
    game = get_game(game)
    listed = DealList(deals, DEFAULT_SEEDS if deals is None and seeds is None else seeds, game=game)
    path = datasets.dataset_path(dataset_id, overwrite)
    env = gymnasium.make(game.env_id, game=game.name, observation=observation, reward=reward)
    pool = AgentPool(
        agent if isinstance(agent, (str, PathLike)) else [agent], game, jobs != 1 or bool(scheduler)
    )
    counts: Counter[str] = Counter()

    def games() -> Iterator[tuple[Deal, int | None, list[int]]]:
        for chunk, episodes in in_order(partial(_play, pool), listed, executor, _LARGEST_CHUNK):
            for row, episode in enumerate(episodes):
                won = episode.outcome == "won"
                if episode.actions and (won or not wins_only):
                    counts.update(episodes=1, steps=len(episode.actions), wins=int(won))
                    yield chunk.deals[row], chunk.label(row).get("seed"), episode.actions
                advance(1)
        if not counts:
            raise FortressError(
                f"nothing to export: the agent {'won no game' if wins_only else 'made no move'}"
            )

    with (
        closing(make_executor(jobs, scheduler)) as executor,
        progress_bar("exporting" if progress else None, len(listed)) as advance,
    ):
        datasets.write_dataset(dataset_id, overwrite, env, pool.names[0], games())
    return Export(path, counts["episodes"], counts["steps"], counts["wins"], len(listed) - counts["episodes"])


def _play(pool: AgentPool, chunk: Chunk) -> list[Episode]:
    """Workers send back only actions: observations are a thousand times larger, and quick to replay."""
    return pool.play(pool.names[0], deal_compacts(chunk.deals, pool.game))
