"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

GAME_HELP = "fortress, beleaguered-castle, streets-and-alleys, citadel or freecell."
GameOption = Annotated[str, Option(metavar="NAME", help=GAME_HELP)]
DealsOption = Annotated[
    str | None,
    Option(metavar="LIST", help="Deals and inclusive ranges: 7, 1-10000, 3,5,10-20, pysol:123456."),
]
SeedsOption = Annotated[
    str | None, Option(metavar="LIST", help="Seeds in place of deals: the deals that reset(seed=S) gives.")
]
JobsOption = Annotated[int, Option(metavar="N", help="Threads. The results do not depend on it.")]
SchedulerOption = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster, such as tcp://HOST:8786.")
]
OutOption = Annotated[
    Path | None,
    Option(metavar="F.jsonl", help="Write a line for each result. An earlier file is kept as .bak."),
]
SummaryOption = Annotated[
    Path | None,
    Option(
        metavar="F.json", help="Also write the figures, command and machine. An earlier file is kept as .bak."
    ),
]
ResumeOption = Annotated[bool, Option("--resume", help="Finish an interrupted --out file.")]

AGENT_HELP = (
    "random, heuristic, solver, policy, search, a trained run's folder, search:FOLDER, sb3:FILE, "
    "sb3-assisted:FILE or module:object."
)
