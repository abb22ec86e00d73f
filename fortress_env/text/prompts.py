"""What a player is told: the rules of its game, the position, and how to answer."""

import functools

from fortress_env.cards import RANK_COUNT, SUIT_COUNT, SUIT_NAMES, card_code
from fortress_env.games import Building, Game
from fortress_env.notation import pile_name
from fortress_env.options import Options
from fortress_env.position import Position

_BUILDING = {
    Building.SUIT_UP_OR_DOWN: "of the same suit and one rank higher or lower: QH may go on KH or on JH",
    Building.SUIT_DOWN: "of the same suit and one rank higher: QH may go only on KH",
    Building.OTHER_COLOUR_DOWN: "of the other colour and one rank higher: QH may go on KC or KS",
    Building.ANY_SUIT_DOWN: "of any suit and one rank higher: QH may go on any king",
}
_ASSISTS = {
    "carry_runs": "A move to a column takes the longest run of built cards that single moves could carry.",
    "auto_foundation": "Cards that can go to a foundation, and will not be needed, go there by themselves.",
    "mask_repeats": "Moves back to an earlier position are limited.",
    "mask_equivalent": "Of several empty columns or cells, only the first may be used.",
}


@functools.lru_cache(maxsize=64)
def state_rules(game: Game, options: Options | None = None) -> str:
    rules = [
        "Cards are a rank (A 2 3 4 5 6 7 8 9 T J Q K, lowest first; T is ten) and a suit "
        "(C clubs and S spades are black; D diamonds and H hearts are red). Ranks do not wrap round.",
        "You win by moving all 52 cards to the four foundations, which are built by suit from ace to king. "
        "No card comes back from a foundation.",
        f"There are {game.columns} columns. A move takes one card: the top card of a column"
        f"{', or the card in a cell' if game.cells else ''}.",
        f"It may go to its foundation, or onto a column's top card if that is {_BUILDING[game.building]}.",
        f"An empty column takes {game.empty.value}.",
    ]
    if game.cells:
        count = (
            "There is 1 cell, which holds" if game.cells == 1 else f"There are {game.cells} cells. Each holds"
        )
        rules.append(f"{count} any one card.")
    rules += [words for name, words in _ASSISTS.items() if getattr(options, name, False)]
    return "\n".join(
        [f"This is {game.title} solitaire. All the cards are face up.", *(f"- {r}" for r in rules)]
    )


def show_position(position: Position) -> str:
    highest = (
        f"{SUIT_NAMES[suit]} {f'up to {card_code(RANK_COUNT * suit + height - 1)}' if height else 'empty'}"
        for suit, height in zip(range(SUIT_COUNT), position.foundations, strict=True)
    )
    piles = (
        f"{pile_name(position.game, pile).capitalize()}: {' '.join(map(card_code, cards)) or 'empty'}"
        for pile, cards in enumerate(position.piles)
    )
    return "\n".join(
        [
            "Each column is listed from its bottom card to its top card.",
            f"Foundations: {', '.join(highest)}",
            *piles,
        ]
    )


def how_to_write(game: Game) -> str:
    places = ["another card", "'foundation'", "'column N' for an empty column"] + ["'cell'"] * bool(
        game.cells
    )
    return f"Write a move as 'CARD to PLACE', where PLACE is {', '.join(places[:-1])} or {places[-1]}."


def solution_prompt(position: Position) -> str:
    """Asks for a whole solution, in the form that `score_answer` reads best."""
    task = "Find moves that win. List them all, one on each line, between <answer> and </answer>."
    return (
        f"{state_rules(position.game)}\n\n{show_position(position)}\n\n{task} {how_to_write(position.game)}"
    )
