"""The shapes that a game's deal has, and what play can make of them."""

from functools import cache
from itertools import accumulate, pairwise

from fortress_env.cards import SUIT_COUNT
from fortress_env.games import Game

Columns = list[list[int]]


def _cards_dealt(game: Game) -> int:
    """To the columns; at most, if some may go up during the deal."""
    return SUIT_COUNT * game.ranks - game.dealt_cells


@cache
def dealt_columns(game: Game) -> tuple[int, ...]:
    return tuple(len(range(column, _cards_dealt(game), game.columns)) for column in range(game.columns))


@cache
def dealt_rows(game: Game) -> tuple[int, ...]:
    return tuple(min(game.columns, left) for left in range(_cards_dealt(game), 0, -game.columns))


def lengths(lists: list[list[int]]) -> tuple[int, ...]:
    return tuple(map(len, lists))


def is_mostly_down(columns: Columns, game: Game) -> bool:
    return 3 * sum(lengths(columns)) > 2 * _cards_dealt(game)


def may_be_an_uneven_deal(columns: Columns, game: Game) -> bool:
    """Where cards go up during the deal, an opening has no one shape; but most of them stay down."""
    within = all(len(cards) <= size for cards, size in zip(columns, dealt_columns(game), strict=True))
    return game.cards_up_while_dealing and within and is_mostly_down(columns, game)


def play_allows_columns(columns: Columns, game: Game) -> bool:
    """Above the dealt cards, play can have put a card only on one that takes it."""
    built = (pairwise(cards[size - 1 :]) for cards, size in zip(columns, dealt_columns(game), strict=True))
    return all(game.building.allows(card, onto) for pairs in built for onto, card in pairs)


def play_allows_rows(rows: list[list[int]], game: Game) -> bool:
    """The same for rows whose gaps have been closed, none of them longer than the one above."""
    dealt = dealt_rows(game)
    for depth in range(len(rows) - 1, 0, -1):  # the deepest are the likeliest to fail
        spared = dealt[depth] if depth < len(dealt) else 0
        if len(rows[depth]) > spared and not _fits_under(rows[depth], rows[depth - 1], spared, game):
            return False
    return True


def _fits_under(row: list[int], above: list[int], spared: int, game: Game) -> bool:
    """Whether gaps can be put in `row` so that all but `spared` of its cards lie on one that takes them."""
    misfits = [0] * (len(above) - len(row) + 1)  # the fewest so far, by the most gaps allowed
    for at, card in enumerate(row):
        counts = (
            count + (not game.building.allows(card, above[at + gaps])) for gaps, count in enumerate(misfits)
        )
        misfits = list(accumulate(counts, min))
        if misfits[-1] > spared:
            return False
    return True
