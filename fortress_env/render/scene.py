"""What a picture shows. The image and the text are both drawn from this alone."""

from dataclasses import dataclass
from typing import NamedTuple

from fortress_env.cards import CARD_COUNT
from fortress_env.deals import NO_NUMBER, Deal
from fortress_env.games import Game
from fortress_env.moves import legal_actions
from fortress_env.notation import describe_action, pile_name, why_illegal
from fortress_env.position import Position
from fortress_env.render.layout import Spot
from fortress_env.render.theme import Tone

_LONGEST_GAME_TITLE = 29

ENDINGS = {
    "won": "Won!",
    "stuck": "No move left",
    "conceded": "Conceded",
    "illegal": "Ended by an illegal action",
    "gave_up": "Gave up",
    "loop": "Going round in circles",
    "timeout": "Out of steps",
}


class Move(NamedTuple):
    """A step that has been taken: the cards that it moved, and the pile that they left."""

    words: str
    source: int | None = None
    cards: frozenset[int] = frozenset()
    illegal: bool = False


@dataclass(frozen=True)
class Scene:
    position: Position
    title: str = ""
    count: str = ""  # top right: how far the episode has come
    caption: str = ""  # bottom left
    caption_tone: Tone = Tone.PLAIN
    status: str = ""  # bottom right
    status_tone: Tone = Tone.PLAIN
    move: Move | None = None
    move_tone: Tone = Tone.MOVE
    ending: str | None = None  # a key of `ENDINGS`
    outlines: tuple[tuple[Spot, Tone], ...] = ()
    lifted: tuple[int, Spot] | None = None  # a card in the air, being dragged or sliding

    @property
    def heading(self) -> tuple[str, str]:
        """The title, and a second line for a game's changed rules if they would crowd out the rest."""
        game_title = self.position.game.title
        if len(game_title) <= _LONGEST_GAME_TITLE:
            return self.title, ""
        name, _, rules = game_title.removesuffix(")").partition(" (")
        return self.title.replace(game_title, name, 1), rules

    @property
    def progress(self) -> str:
        return " · ".join(filter(None, (self.count, f"{self.position.cards_up}/{CARD_COUNT} up")))

    @property
    def verdict(self) -> tuple[str, Tone]:
        """The ending if there is one, or else the status."""
        if self.ending:
            return ENDINGS[self.ending], Tone.MOVE if self.ending == "won" else Tone.BAD
        return self.status, self.status_tone


def title_of(game: Game, deal: Deal | None) -> str:
    return game.title if deal in (None, NO_NUMBER) else f"{game.title} · deal {deal}"


def ending_of(position: Position, outcome: str | None = None) -> str | None:
    """The ending that the cards show; or else `outcome`, if it is an ending that cards cannot show."""
    if position.cards_up == CARD_COUNT:
        return "won"
    if legal_actions(position) == [position.game.concede]:
        return "stuck"
    return outcome if outcome in ENDINGS.keys() - {"won", "stuck"} else None


def move_between(before: Position, action: int, after: Position) -> Move:
    """With assists, one action may have moved several cards."""
    game = before.game
    source, target = game.split(action)
    piles = zip(before.compact[::2], after.compact[::2], strict=True)
    cards = frozenset(card for card, (old, new) in enumerate(piles) if old != new)
    if len(cards) > 1:
        return Move(f"{_route(game, source, target)}: {len(cards)} cards moved", source, cards)
    if cards:
        return Move(describe_action(before, action), source, cards)
    reason = why_illegal(before, action)
    return Move(f"illegal: {reason}", illegal=True) if reason else move_into(after, action)


def move_into(after: Position, action: int) -> Move:
    """As much of a legal move as can be told without the position before it."""
    source, target = after.game.split(action)
    if action == after.game.concede:
        # A game that is won as it is dealt has no other action to end it.
        return Move("no card is left to move" if after.cards_up == CARD_COUNT else "concede")
    landed = () if source == target else after.piles[target][-1:]
    return Move(_route(after.game, source, target), source, frozenset(landed))


def _route(game: Game, source: int, target: int) -> str:
    return f"{pile_name(game, source)} to {'a foundation' if source == target else pile_name(game, target)}"
