"""Games as rule fields, the named ones, and the texts that stand for them. Nothing branches on a name."""

import dataclasses
import functools
import re
from dataclasses import dataclass
from enum import Enum
from typing import Any

from fortress_env.cards import CARD_COUNT, RANK_COUNT, RANK_LETTERS, is_red, rank, suit
from fortress_env.checks import whole_number
from fortress_env.errors import FortressError

STEP_LIMIT = 500
MOST_PILES = 12


class Building(Enum):
    """What a column takes."""

    SUIT_UP_OR_DOWN = "same suit, one rank up or down"
    SUIT_DOWN = "same suit, one rank down"
    OTHER_COLOUR_DOWN = "other colour, one rank down"
    ANY_SUIT_DOWN = "any suit, one rank down"

    @property
    def goes_both_ways(self) -> bool:
        return self is Building.SUIT_UP_OR_DOWN

    @property
    def has_alike_cards(self) -> bool:
        """Whether cards of different suits can stand for each other in building."""
        return self in (Building.ANY_SUIT_DOWN, Building.OTHER_COLOUR_DOWN)

    def allows(self, card: int, onto: int) -> bool:
        drop = rank(onto) - rank(card)
        if not self.has_alike_cards:
            return suit(card) == suit(onto) and (drop == 1 or (drop == -1 and self.goes_both_ways))
        return drop == 1 and (self is Building.ANY_SUIT_DOWN or is_red(card) != is_red(onto))

    @functools.cached_property
    def kinds(self) -> tuple[int, ...]:
        """For each card, the first that builds exactly as it does."""
        deck = range(CARD_COUNT)
        roles = [[(self.allows(card, other), self.allows(other, card)) for other in deck] for card in deck]
        return tuple(map(roles.index, roles))


class Empty(Enum):
    """What an empty column takes."""

    ANY = "any card"
    KINGS = "only a king"

    def allows(self, card: int) -> bool:
        return self is Empty.ANY or rank(card) == RANK_COUNT - 1


# The fields that a text may change, in the order in which a name gives them.
FIELDS = ("columns", "cells", "dealt_cells", "building", "empty", "ranks")
_WORDED: dict[str, type[Enum]] = {"building": Building, "empty": Empty}


def spelling(value: int | Enum) -> str:
    """A field's value as a text gives it."""
    return value.name.lower().replace("_", "-") if isinstance(value, Enum) else str(value)


@dataclass(frozen=True, kw_only=True)
class Game:
    """A set of rules. Equal rules are the same game, with the same name."""

    columns: int
    building: Building
    cells: int = 0
    dealt_cells: int = 0  # the last cards dealt go one to each of the first cells
    empty: Empty = Empty.ANY
    ranks: int = RANK_COUNT  # the highest ranks are dealt, and the others start up
    cards_up_while_dealing: bool = False

    def __post_init__(self) -> None:
        # Kernels check no bounds, so no game may exist outside these.
        _check_field("columns", self.columns, 3, MOST_PILES)
        why = f" ({MOST_PILES} piles in all, and {self.columns} are columns)"
        _check_field("cells", self.cells, 0, MOST_PILES - self.columns, why)
        _check_field("dealt_cells", self.dealt_cells, 0, self.cells, " (the number of cells)")
        _check_field("ranks", self.ranks, 3, RANK_COUNT)
        for name, kind in _WORDED.items():
            if not isinstance(value := getattr(self, name), kind):
                raise FortressError(f"{name} is one of {', '.join(map(spelling, kind))}, not {value!r:.40}")

    @property
    def name(self) -> str:
        """The text for this game: its own name, or its nearest base game and the changes."""
        named, changes = _nearest(self)
        return f"{named.name}:{changes}" if changes else named.name

    @property
    def title(self) -> str:
        named, changes = _nearest(self)
        return f"{named.title} ({changes.replace(',', ', ')})" if changes else named.title

    @property
    def env_id(self) -> str:
        """Gymnasium's id. For a game with no name of its own it is a relative's, so pass `game=` with it."""
        named = _nearest(self)[0]
        words = (word[0].upper() + word[1:] for word in named.title.replace("'", "").split())
        return f"{''.join(words)}-v{named.version}"

    @functools.cached_property
    def piles(self) -> int:
        return self.columns + self.cells

    @property
    def ranks_up(self) -> int:
        """How many cards of each suit are on the foundations before the deal."""
        return RANK_COUNT - self.ranks

    @functools.cached_property
    def concede(self) -> int:
        return self.action(self.piles, 0)

    @functools.cached_property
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

    def in_words(self) -> str:
        """What sets the game apart. The rules that all share are in docs/games.md."""
        cells = f" and {self.cells} cell{'s' * (self.cells > 1)}" if self.cells else ""
        how_many = "each" if self.dealt_cells == self.cells > 1 else f"{self.dealt_cells} of them"
        dealt = f", {how_many} dealt a card" if self.dealt_cells else ""
        highest_up = RANK_LETTERS[self.ranks_up - 1].replace("T", "10")
        up = "The aces start up." if self.ranks_up == 1 else f"Aces to {highest_up}s start up."
        sentences = (
            f"{self.columns} columns{cells}{dealt}.",
            f"A column takes {self.building.value}; an empty one, {self.empty.value}.",
            up if self.ranks_up else "",
            "A card that fits a foundation when dealt goes there." if self.cards_up_while_dealing else "",
        )
        return " ".join(filter(None, sentences))


def _check_field(name: str, value: Any, least: int, most: int, why: str = "") -> None:
    if type(value) is not int or not least <= value <= most:
        choices = f"a whole number from {least} to {most}" if least < most else str(least)
        raise FortressError(f"{name} is {choices}{why}, not {value!r:.40}")


@dataclass(frozen=True)
class _Named:
    name: str
    title: str
    game: Game
    version: int = 0  # rises with any change that could move scores


_FORTRESS = Game(columns=10, building=Building.SUIT_UP_OR_DOWN)
_STREETS = Game(columns=8, building=Building.ANY_SUIT_DOWN)
_CASTLE = dataclasses.replace(_STREETS, ranks=12)
_FREECELL = Game(columns=8, building=Building.OTHER_COLOUR_DOWN, cells=4)

# A game with no name is called after one of these, so that naming more games renames no others.
_BASES = (
    _Named("fortress", "Fortress", _FORTRESS),
    _Named("beleaguered-castle", "Beleaguered Castle", _CASTLE),
    _Named("streets-and-alleys", "Streets and Alleys", _STREETS),
    _Named("citadel", "Citadel", dataclasses.replace(_CASTLE, cards_up_while_dealing=True)),
    _Named("freecell", "FreeCell", _FREECELL),
)
_RUNGS = tuple(
    _Named(f"fortress-{r}x{c}", f"Fortress {r}x{c}", dataclasses.replace(_FORTRESS, ranks=r, columns=c))
    for r, c in ((4, 4), (6, 5), (8, 7), (10, 8))
)
_RELATIVES = (
    _Named("ten-by-one", "Ten by One", dataclasses.replace(_FORTRESS, cells=1)),
    _Named("bastion", "Bastion", dataclasses.replace(_FORTRESS, cells=2, dealt_cells=2)),
    _Named("stronghold", "Stronghold", dataclasses.replace(_STREETS, cells=1)),
    _Named("siegecraft", "Siegecraft", dataclasses.replace(_CASTLE, cells=1)),
    _Named("bakers-game", "Baker's Game", dataclasses.replace(_FREECELL, building=Building.SUIT_DOWN)),
    _Named("forecell", "ForeCell", dataclasses.replace(_FREECELL, dealt_cells=4, empty=Empty.KINGS)),
)
_NAMED = {named.game: named for named in (*_BASES, *_RUNGS, *_RELATIVES)}

GAMES = {named.name: game for game, named in _NAMED.items()}
BASE_GAMES = tuple(named.game for named in _BASES)
LADDER = (*(named.game for named in _RUNGS), _FORTRESS)


@functools.cache
def _nearest(game: Game) -> tuple[_Named, str]:
    if game in _NAMED:
        return _NAMED[game], ""

    def changes(base: _Named) -> list[str]:
        differing = (name for name in FIELDS if getattr(game, name) != getattr(base.game, name))
        return [f"{name}={spelling(getattr(game, name))}" for name in differing]

    alike = (base for base in _BASES if base.game.cards_up_while_dealing == game.cards_up_while_dealing)
    base = min(alike, key=lambda each: (each.game.building != game.building, len(changes(each))))
    return base, ",".join(changes(base))


def get_game(game: Game | str) -> Game:
    """A name, which may be followed by changes: `fortress:columns=7,ranks=8`."""
    if isinstance(game, Game):
        return game
    if not isinstance(game, str) or len(game) > 500:
        raise FortressError(f"a game is a text such as 'freecell' or 'freecell:cells=2', not {game!r:.60}")
    return _parse(game)


@functools.lru_cache(maxsize=1024)
def _parse(text: str) -> Game:
    name, _, listed = (part.strip() for part in text.lower().partition(":"))
    if name not in GAMES:
        raise FortressError(f"unknown game {name!r:.60}: choose from {', '.join(GAMES)}")
    changes: dict[str, Any] = {}
    for change in filter(str.strip, listed.split(",")):
        field, _, value = (part.strip() for part in change.partition("="))
        if field not in FIELDS:
            raise FortressError(
                f"unknown rule {field!r:.40}: write FIELD=VALUE for any of {', '.join(FIELDS)}"
            )
        if field in changes:
            raise FortressError(f"the rule {field} is given twice")
        words = {spelling(each): each for each in _WORDED.get(field, ())}
        changes[field] = int(value) if re.fullmatch("-?[0-9]{1,9}", value) else words.get(value, value)
    return dataclasses.replace(GAMES[name], **changes)
