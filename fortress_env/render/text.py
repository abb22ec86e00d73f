"""A scene as a picture in text."""

import textwrap
from itertools import zip_longest

from fortress_env.board_shapes import dealt_columns
from fortress_env.cards import RANK_COUNT, SUIT_SYMBOLS, card_name, is_red
from fortress_env.games import Empty
from fortress_env.render.scene import Scene
from fortress_env.render.theme import Tone
from fortress_env.terminal import printable

_CELL, _LINE, _CARDS_A_LINE = 6, 79, 12
_TONE_CODES = {Tone.PLAIN: "0", Tone.MOVE: "1;33", Tone.GOOD: "32", Tone.BAD: "1;31", Tone.HINT: "36"}
# From the 256-colour cube, which themes leave alone: ink on white, or on yellow for a card that moved.
_RED_INK, _BLACK_INK, _PAPER, _MOVED_PAPER = "38;5;160", "38;5;16", "48;5;231", "48;5;221"


def draw_text(scene: Scene, colour: bool = False, most_lines: int | None = None) -> str:
    """Brackets mark the cards that just moved, and a dot the place that they left.

    Columns that would make it more than `most_lines` lie on their sides, if that is shorter.
    """
    position, game = scene.position, scene.position.game
    moved, source = (scene.move.cards, scene.move.source) if scene.move else (frozenset(), None)

    def paint(text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if colour and text else text

    def face(card: int) -> str:
        text = f"{f'[{card_name(card)}]':>5}" if card in moved else f"{card_name(card):>4} "
        ink, paper = _RED_INK if is_red(card) else _BLACK_INK, _MOVED_PAPER if card in moved else _PAPER
        return paint(text, f"{ink};{paper}") + " "

    def mark(text: str) -> str:
        return f"{text:>4}".ljust(_CELL)

    empties = ["(K)" if game.empty is Empty.KINGS else "--"] * game.columns + ["--"] * game.cells
    piles = [
        [*map(face, cards), *([mark(".")] if pile == source else [] if cards else [mark(empties[pile])])]
        for pile, cards in enumerate(position.piles)
    ]
    foundations = "".join(
        face(suit * RANK_COUNT + up - 1) if up else mark(f"-{SUIT_SYMBOLS[suit]}")
        for suit, up in enumerate(position.foundations)
    )
    cells = "".join(cell[0] for cell in piles[game.columns :])
    title, rules = scene.heading
    lines = [
        printable(f"{title} · {scene.progress}"),
        *(paint(part, "2") for part in textwrap.wrap(rules, _LINE)),
    ]
    lines += ["", f"Foundations {foundations}"]
    cell_names = "".join(mark(f"c{cell + 1}") for cell in range(game.cells))
    lines += [" " * 12 + paint(cell_names.rstrip(), "2"), f"Cells       {cells}", ""] if cells else [""]
    notes = [(scene.caption, scene.caption_tone), scene.verdict]
    columns, numbers = piles[: game.columns], [mark(str(column + 1)) for column in range(game.columns)]
    table = [
        paint("".join(numbers).rstrip(), "2"),
        *map("".join, zip_longest(*columns, fillvalue=" " * _CELL)),
    ]
    # Counting at least the dealt cards and both notes keeps the table from turning at every move.
    tallest = len(lines) + max(len(table), 1 + dealt_columns(game)[0]) + 1 + len(notes)
    if most_lines is not None and tallest > most_lines:
        table = min(table, _on_their_sides(columns, [paint(number, "2") for number in numbers]), key=len)
    lines += [*table, "", *(paint(printable(words), _TONE_CODES[tone]) for words, tone in notes if words)]
    return "\n".join(line.rstrip() for line in lines).rstrip() + "\n"


def _on_their_sides(columns: list[list[str]], numbers: list[str]) -> list[str]:
    return [
        (" " * _CELL if first else number) + "".join(cards[first : first + _CARDS_A_LINE])
        for number, cards in zip(numbers, columns, strict=True)
        for first in range(0, len(cards), _CARDS_A_LINE)
    ]
