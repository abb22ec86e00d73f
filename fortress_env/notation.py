"""Actions to and from words. People count columns and cells from 1."""

import re

from fortress_env.cards import RANK_COUNT, card_name, read_card, suit
from fortress_env.errors import FortressError
from fortress_env.games import Building, Game
from fortress_env.moves import legal_actions
from fortress_env.position import Position

_TOKEN = re.compile(r"(?:empty )?(?:column|col|cell)(?: ?[0-9]{1,2}\b)?|[^\s,>→-]+")
_FILLER = {"from", "onto", "on", "to", "into", "the", "its", "an", "a", "move"}
_FOUNDATION = {"foundation", "foundations", "f", "home", "up"}
_RUN = re.compile(r" \(a run of [0-9]{1,2}\)$")


def pile_name(game: Game, pile: int) -> str:
    return f"column {pile + 1}" if pile < game.columns else f"cell {pile - game.columns + 1}"


def example_move(game: Game) -> str:
    """One card onto another, which every game with that kind of building deals and allows."""
    return "qh ks" if game.building is Building.OTHER_COLOUR_DOWN else "qh kh"


def _examples(game: Game) -> str:
    return f"try '{example_move(game)}', 'qh f' (foundation) or '1 3' (columns)"


def describe_action(position: Position, action: int, count: int = 1) -> str:
    """Any action in words, legal or not, which `parse_action` reads back. It may carry a run of `count`."""
    game = position.game
    source, target = game.split(action)
    if source == game.piles:
        return "concede"
    cards, below = position.piles[source], position.piles[target]
    leader = -1 if game.building.goes_both_ways else -count  # the card of a run that must fit
    start = f"{card_name(cards[leader]) if cards else 'nothing'} from {pile_name(game, source)}"
    if source == target:
        return f"{start} to its foundation"
    if target >= game.columns:
        return f"{start} to {pile_name(game, target)}"
    place = f"onto {card_name(below[-1])}" if below else f"to empty {pile_name(game, target)}"
    return f"{start} {place}" + (f" (a run of {count})" if count > 1 else "")


def why_illegal(position: Position, action: int) -> str | None:
    """Why the default rules refuse an action, or None if they allow it."""
    game = position.game
    source, target = game.split(action)
    if action in legal_actions(position):
        return None
    if source == game.piles:
        return "a card can still move, so the game cannot be conceded"
    if not position.piles[source]:
        return f"{pile_name(game, source)} is empty"
    card = position.piles[source][-1]
    if source == target:
        wanted = suit(card) * RANK_COUNT + position.foundations[suit(card)]
        return f"{card_name(card)} cannot go up before {card_name(wanted)}"
    if not position.piles[target]:
        rule = f"an empty column takes {game.empty.value}"
        return f"{card_name(card)} cannot go to {pile_name(game, target)}: {rule}"
    onto = card_name(position.piles[target][-1])
    if target >= game.columns:
        return f"{pile_name(game, target)} already holds {onto}"
    return f"{card_name(card)} cannot go on {onto}: a column takes {game.building.value}"


def parse_action(position: Position, words: str) -> int:
    """The action that `describe_action`'s words, or a short form such as `7h 8h`, `7h f` or `3 5`, name."""
    game = position.game
    if not isinstance(words, str):
        raise FortressError(f"a move is text, not {type(words).__name__}")
    plain, is_run = _RUN.subn("", " ".join(words[:200].lower().split()))
    tokens = [token for token in _TOKEN.findall(plain) if token not in _FILLER]
    if tokens == ["concede"]:
        return game.concede
    if len(tokens) == 3:
        card, *tokens = tokens
        leads_run = is_run and read_card(card) in position.piles[_find_pile(position, tokens[0])]
        if (
            card != "nothing"
            and not leads_run
            and _find_pile(position, card) != _find_pile(position, tokens[0])
        ):
            raise FortressError(f"{card.upper()} is not on top of {tokens[0]}")
    if len(tokens) != 2:
        raise FortressError(f"cannot read the move {words[:60]!r}: {_examples(game)}")
    source = _find_pile(position, tokens[0])
    if tokens[1] in _FOUNDATION:
        return game.action(source)
    target = _find_pile(position, tokens[1])
    if source == target:
        raise FortressError("a card cannot move onto its own pile; write 'f' for its foundation")
    return game.action(source, target)


def _find_pile(position: Position, token: str) -> int:
    game = position.game
    if (card := read_card(token)) is not None:
        for pile, cards in enumerate(position.piles):
            if cards and cards[-1] == card:
                return pile
        raise FortressError(f"{card_name(card)} is not on top of a pile")
    named = re.fullmatch(r"(?:empty ?)?(column|col|cell|c|e)? ?([0-9]{1,2})?", token)
    if not named:
        raise FortressError(f"{token[:20]!r} is not a card, column or cell: {_examples(game)}")
    kind = "cell" if named[1] in ("cell", "c") else "column"
    piles = range(game.columns, game.piles) if kind == "cell" else range(game.columns)
    if not piles:
        raise FortressError("this game has no cells")
    if named[2] is None:
        empty = next((pile for pile in piles if not position.piles[pile]), None)
        if empty is None:
            raise FortressError(f"there is no empty {kind}")
        return empty
    if not 1 <= int(named[2]) <= len(piles):
        raise FortressError(f"there is no {kind} {named[2]}: the last is {kind} {len(piles)}")
    return piles[int(named[2]) - 1]
