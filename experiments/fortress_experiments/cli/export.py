"""fortress export"""

import signal
from typing import Annotated

from typer import Argument, Option

from fortress_experiments.cli import flags
from fortress_experiments.cli.stopping import unwinding_on


def export(
    dataset_id: Annotated[
        str, Argument(help="The name for minari.load_dataset, such as fortress/solver-v0.")
    ],
    agent: Annotated[str, Option(metavar="A", help=flags.AGENT_HELP)] = "solver",
    seeds: flags.SeedsOption = None,
    deals: flags.DealsOption = None,
    game: flags.GameOption = "fortress",
    observation: Annotated[str, Option(metavar="KIND", help="planes or compact.")] = "planes",
    reward: Annotated[str, Option(metavar="KIND", help="cards or win.")] = "cards",
    wins_only: Annotated[bool, Option("--wins-only", help="Leave out the games that are lost.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a dataset of the same name.")] = False,
    jobs: flags.JobsOption = 1,
    scheduler: flags.SchedulerOption = None,
) -> None:
    """Save an agent's games as a Minari dataset, by default on 1,000 deals that are kept from evaluation.

    It goes under $MINARI_DATASETS_PATH, or else ~/.minari/datasets.
    """
    from fortress_experiments import exporting

    with unwinding_on(signal.SIGTERM):
        result = exporting.export(
            dataset_id,
            agent,
            deals,
            seeds=seeds,
            game=game,
            observation=observation,
            reward=reward,
            wins_only=wins_only,
            overwrite=overwrite,
            jobs=jobs,
            scheduler=scheduler,
        )
    print(result)
