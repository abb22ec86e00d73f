"""fortress train"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fortress_experiments.cli.flags import GAME_HELP


class Trainer(StrEnum):
    PPO = "ppo"
    IMITATION = "imitation"


def train(
    trainer: Annotated[Trainer, Argument(help="ppo learns from reward, imitation from the solver.")],
    out: Annotated[Path, Option(metavar="DIR", help="The run's folder; --agent DIR then works everywhere.")],
    game: Annotated[str | None, Option(metavar="TEXT", help=f"{GAME_HELP} [default: fortress]")] = None,
    minutes: Annotated[
        float | None, Option(metavar="M", help="A budget of training time. [default: 10]")
    ] = None,
    steps: Annotated[
        int | None, Option(metavar="N", help="A budget of choices, for a repeatable run.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="S", help="[default: 0]")] = None,
    device: Annotated[str | None, Option(metavar="NAME", help="As torch names it. [default: cpu]")] = None,
    init: Annotated[str | None, Option(metavar="DIR", help="Start from a run, or from 'policy'.")] = None,
    network: Annotated[
        str | None,
        Option(metavar="MODULE:OBJECT", help="Your own torch module, its class or a function that makes it."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Any field of the config; see docs/training.md."),
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on from the last checkpoint, with its config.")
    ] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the run in --out, once this one has learned something.")
    ] = False,
) -> None:
    """Train our network, or yours."""
    from fortress_env.errors import import_extra

    launch = import_extra("fortress_agents.training.launch", "agents")
    flags = {"game": game, "minutes": minutes, "steps": steps, "seed": seed, "device": device, "init": init}
    given = {name: value for name, value in flags.items() if value is not None}
    run = launch.train(
        trainer.value, out, network=network, resume=resume, overwrite=overwrite, texts=settings or [], **given
    )
    print(
        f"{out}: won {run.record['curve'][-1]['won']:.1%} of the validation deals after {run.steps:,} steps"
    )
