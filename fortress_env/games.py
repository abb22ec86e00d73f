"""The five games, as data. Nothing else in the project branches on a game's name."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from fortress_env.cards import is_red, rank, suit
from fortress_env.checks import whole_number
from fortress_env.errors import FortressError

STEP_LIMIT = 500


class Building(Enum):
    """What a column takes."""

    SUIT_UP_OR_DOWN = "same suit, one rank up or down"
    ANY_SUIT_DOWN = "any suit, one rank down"
    OTHER_COLOUR_DOWN = "other colour, one rank down"

    @property
    def goes_both_ways(self) -> bool:
        return self is Building.SUIT_UP_OR_DOWN

    @property
    def has_alike_cards(self) -> bool:
        """Whether cards of different suits can stand for each other in building."""
        return self in (Building.ANY_SUIT_DOWN, Building.OTHER_COLOUR_DOWN)

    def allows(self, card: int, onto: int) -> bool:
        drop = rank(onto) - rank(card)
        if self is Building.SUIT_UP_OR_DOWN:
            return suit(card) == suit(onto) and abs(drop) == 1
        return drop == 1 and (self is Building.ANY_SUIT_DOWN or is_red(card) != is_red(onto))


@dataclass(frozen=True)
class Game:
    name: str
    title: str
    columns: int
    building: Building
    cells: int = 0
    aces_up_first: bool = False
    cards_up_while_dealing: bool = False
    version: int = 0

    @property
    def env_id(self) -> str:
        words = (word[0].upper() + word[1:] for word in self.title.split())
        return f"{''.join(words)}-v{self.version}"

    @property
    def piles(self) -> int:
        return self.columns + self.cells

    @property
    def concede(self) -> int:
        return self.action(self.piles, 0)

    @property
    def action_count(self) -> int:
        return self.concede + 1

    def action(self, source: int, target: int | None = None) -> int:
        """The action that moves the top card of `source` to `target`, or with no target to its foundation."""
        return source * self.piles + (source if target is None else target)

    def split(self, action: Any) -> tuple[int, int]:
        """The source and target piles of an action. Conceding has the source `piles`."""
        return divmod(self.check_action(action), self.piles)

    def check_action(self, action: Any) -> int:
        index = whole_number(action)
        if index is None or not 0 <= index <= self.concede:
            shown = repr(action if index is None else index)
            raise FortressError(f"an action is a whole number from 0 to {self.concede}, not {shown:.60}")
        return index


GAMES = {
    game.name: game
    for game in (
        Game("fortress", "Fortress", 10, Building.SUIT_UP_OR_DOWN),
        Game("beleaguered-castle", "Beleaguered Castle", 8, Building.ANY_SUIT_DOWN, aces_up_first=True),
        Game("streets-and-alleys", "Streets and Alleys", 8, Building.ANY_SUIT_DOWN),
        Game(
            "citadel", "Citadel", 8, Building.ANY_SUIT_DOWN, aces_up_first=True, cards_up_while_dealing=True
        ),
        Game("freecell", "FreeCell", 8, Building.OTHER_COLOUR_DOWN, cells=4),
    )
}


def get_game(game: "Game | str") -> Game:
    if isinstance(game, Game) and GAMES.get(game.name) == game:
        return game
    if isinstance(game, str) and game in GAMES:
        return GAMES[game]
    raise FortressError(f"unknown game {game!r}: choose from {', '.join(GAMES)}")
