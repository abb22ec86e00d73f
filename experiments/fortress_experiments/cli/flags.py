"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

DEFAULT_POSITIONS = 10_000_000  # as in `Budget`, which help should not wait to import

GAME_HELP = (
    "A name from 'fortress games', which may be followed by changes to its rules: "
    "freecell, freecell:cells=2, fortress:columns=7,ranks=8."
)
GameOption = Annotated[str, Option(metavar="TEXT", help=GAME_HELP)]
DealsOption = Annotated[
    str | None,
    Option(
        metavar="LIST",
        help="Deals and inclusive ranges: 7, 1-10000, 3,5,10-20, pysol:123456; or easy, medium, hard.",
    ),
]
SeedsOption = Annotated[
    str | None, Option(metavar="LIST", help="Seeds in place of deals: the deals that reset(seed=S) gives.")
]
PositionsOption = Annotated[int, Option(metavar="N", help="Give up on a deal after this many.")]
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
    "random, heuristic, solver, policy, general, search, a trained run's folder, search:FOLDER, sb3:FILE, "
    "sb3-sampled:FILE, sb3-assisted:FILE, sb3-assisted-sampled:FILE or module:object."
)
