"""Theodore Pringle's list of the fewest cells that win each FreeCell deal, as verdicts to compare with."""

import re
from dataclasses import replace
from pathlib import Path

from fortress_env.deal_list import DealList
from fortress_env.deals import Deal, check_deal, microsoft_number
from fortress_env.errors import FortressError
from fortress_env.games import Game, get_game
from fortress_env.solver import Verdict
from fortress_experiments.solving.verdicts import LOSSES_LISTED, SolvingTally

_LARGEST_FILE = 16 * 2**20
_LINE = re.compile(r"([0-9]{1,9})\s+([0-9]{1,2})")


def expected_verdicts(path: Path, game: Game, deals: DealList | None) -> dict[Deal, Verdict]:
    """What the file says of each listed deal, or with no list of all that it has."""
    freecell = get_game("freecell")
    if game.cells > freecell.cells or game != replace(freecell, cells=game.cells):
        raise FortressError(f"--fewest-cells is for freecell and freecell:cells=N, not for {game.name}")
    fewest = _read(path)
    # One more than the file has is enough to find a deal that it lacks.
    listed = list(fewest) if deals is None else deals.chunk(0, len(fewest) + 1).deals
    expected = {}
    for deal in listed:
        if (cells := fewest.get(microsoft_number(check_deal(deal)))) is None:
            raise FortressError(f"{path} has no line for deal {deal}")
        expected[deal] = Verdict.WINNABLE if cells <= game.cells else Verdict.UNWINNABLE
    return expected


def comparison_rows(found: SolvingTally) -> dict[str, str]:
    agreed = found["winnable"] + found["unwinnable"] - len(found.disputed)
    rows = {"as in the file": f"{agreed:,}", "against the file": f"{len(found.disputed):,}"}
    if found.disputed:
        rows["first of those"] = ", ".join(map(str, found.disputed[:LOSSES_LISTED]))
    return rows


def _read(path: Path) -> dict[int, int]:
    with path.open("rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    if len(content) > _LARGEST_FILE:
        raise FortressError(f"{path} is over {_LARGEST_FILE >> 20} MB")
    fewest: dict[int, int] = {}
    for number, raw in enumerate(content.decode("utf-8-sig", "replace").splitlines(), 1):
        if not (line := raw.strip()) or line.startswith("#"):
            continue
        if not (match := _LINE.fullmatch(line)):
            raise FortressError(f"{path}, line {number}: not a deal and its fewest cells, such as '617 2'")
        deal, cells = map(int, match.groups())
        if fewest.setdefault(deal, cells) != cells:
            raise FortressError(f"{path}, line {number}: deal {deal} has another count earlier")
    if not fewest:
        raise FortressError(f"{path} lists no deals")
    return fewest
