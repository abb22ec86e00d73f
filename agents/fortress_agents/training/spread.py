"""The rule sets that a general network is trained on."""

import functools
import re

from fortress_env.errors import FortressError
from fortress_env.games import Game, get_game

# How many tables play each. The hard base games have most, since they have most to teach.
_GENERAL = {
    "streets-and-alleys": 24,
    "beleaguered-castle": 14,
    "citadel": 4,
    "freecell": 10,
    "fortress": 5,
    **dict.fromkeys(
        [
            *("fortress-6x5", "fortress-8x7", "fortress-10x8", "ten-by-one", "fortress:columns=12"),
            *("fortress:columns=8,cells=2", "fortress:columns=5,cells=4,ranks=10"),
            *("fortress:columns=8,cells=4,empty=kings", "fortress:columns=11,empty=kings,ranks=11"),
            *("bakers-game", "bakers-game:cells=2", "bakers-game:columns=10,cells=1"),
            *("bakers-game:columns=6,cells=0,ranks=7", "bakers-game:columns=5,cells=6,ranks=11"),
            *("bakers-game:empty=kings", "bakers-game:columns=9,cells=2,empty=kings,ranks=9"),
            *("forecell", "freecell:cells=1", "freecell:columns=6", "freecell:columns=7,cells=3"),
            *(
                "freecell:columns=10,cells=0",
                "freecell:columns=4,cells=6,ranks=9",
                "freecell:columns=3,cells=2,ranks=6",
            ),
            *("freecell:columns=6,cells=0,ranks=8", "freecell:columns=10,cells=2,empty=kings"),
            *("stronghold", "streets-and-alleys:columns=6,cells=2", "streets-and-alleys:columns=9"),
            *("streets-and-alleys:columns=4,cells=4,ranks=10", "streets-and-alleys:columns=5,ranks=7"),
            *("streets-and-alleys:cells=2,empty=kings", "streets-and-alleys:columns=10,empty=kings,ranks=10"),
            "streets-and-alleys:columns=7,ranks=10",
        ],
        1,
    ),
}
# No table has the columns, cells, building and empty rule of any of these, so they test what carries over.
UNSEEN = ("bastion", "freecell:cells=2", "beleaguered-castle:columns=12,building=suit-down")
_REPEATED = re.compile(r"\s*([1-9][0-9]{0,3})\s*\*\s*(.*)")
_MOST_TABLES = 50_000


@functools.lru_cache(maxsize=8)
def read_games(text: str) -> tuple[Game, ...]:
    """Texts joined by "+", each a game or "general". `N*` before one gives it N times the tables."""
    games: list[Game] = []
    for term in text.split("+"):
        times, name = (int(found[1]), found[2]) if (found := _REPEATED.fullmatch(term)) else (1, term)
        named = _GENERAL if name == "general" else {name: 1}
        games += [get_game(each) for each, tables in named.items() for _ in range(tables)] * times
        if len(games) > _MOST_TABLES:
            raise FortressError(f"games makes more than {_MOST_TABLES:,} tables")
    return tuple(games)
