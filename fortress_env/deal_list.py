"""Lists of deals, seeds or positions. Ranges stay ranges, so a million take no more room than ten."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import accumulate, pairwise
from string import digits
from typing import Any, NamedTuple

import numpy as np

from fortress_env.checks import check_seed, whole_number
from fortress_env.deals import NO_NUMBER, Deal, check_deal, deal_compacts, microsoft_number, seed_deals
from fortress_env.errors import FortressError
from fortress_env.games import Game, get_game
from fortress_env.inputs import read_positions, refuse_won, same_game
from fortress_env.position import Position
from fortress_env.tiers import TIERS, tier_deals

BENCHMARK_DEALS = "1-10000"
_LONGEST_RANGE = 2**40
_NUMBER = re.compile(r"[0-9]{1,40}")


@dataclass(frozen=True)
class Chunk:
    """Some neighbours from a list."""

    deals: Sequence[Any]  # each a `Deal` or a `Position`
    seeds: Sequence[int] | None = None

    def __len__(self) -> int:
        return len(self.deals)

    def label(self, row: int) -> dict[str, Any]:
        """The keys that say, in a results file, which deal a line is about."""
        if isinstance(position := self.deals[row], Position):
            return {"deal": None, "board": str(position)}
        return {"deal": self.deals[row]} | ({} if self.seeds is None else {"seed": self.seeds[row]})

    def compacts(self, game: Game) -> np.ndarray:
        if isinstance(self.deals, range) or not any(isinstance(each, Position) for each in self.deals):
            return deal_compacts(self.deals, game)
        return read_positions(self.deals, game).compacts


class _Part(NamedTuple):
    prefix: str  # what is written before each number
    numbers: Sequence[Any]


class DealList:
    """From text such as `3,5,10-20,pysol:123456,hard`, one number, or any iterable. Repeats are dropped.

    With `positions`, the iterable may hold those too. `game` is by default theirs, or else Fortress.
    """

    def __init__(
        self, deals: Any = None, seeds: Any = None, *, game: Game | str | None = None, positions: bool = False
    ) -> None:
        self._game, self._takes_positions = (
            None if game is None else get_game(game),
            positions and seeds is None,
        )
        if deals is not None and seeds is not None:
            raise FortressError("give deals or seeds, not both")
        self.are_seeds = seeds is not None
        given = seeds if self.are_seeds else BENCHMARK_DEALS if deals is None else deals
        self._parts = self._from_text(given) if isinstance(given, str) else [self._from_values(given)]
        self._starts = [0, *accumulate(len(numbers) for _, numbers in self._parts)]
        if not len(self):
            raise FortressError(f"no {'seeds' if self.are_seeds else 'deals'} were listed")

    def __len__(self) -> int:
        return self._starts[-1]

    @property
    def game(self) -> Game:
        return self._game or get_game("fortress")

    def listed(self, most: int) -> Sequence[Any]:
        """All the deals: as a range if they are one, and else as a list of at most `most`."""
        if len(self) > most and (len(self._parts) > 1 or self._parts[0].prefix):
            raise FortressError(f"at most {most:,} deals can be listed; one plain range may be longer")
        return self.chunk(0, len(self)).deals

    def some(self, indices: Iterable[int]) -> DealList:
        chunks = [self.chunk(index, index + 1) for index in indices]
        if self.are_seeds:
            return DealList(seeds=[seed for chunk in chunks for seed in chunk.seeds or ()], game=self._game)
        return DealList([chunk.deals[0] for chunk in chunks], game=self._game, positions=True)

    def chunk(self, first: int, stop: int) -> Chunk:
        pieces: list[Sequence[Any]] = []
        stop = min(stop, len(self))
        while first < stop:
            index = bisect_right(self._starts, first) - 1
            prefix, numbers = self._parts[index]
            piece = numbers[first - self._starts[index] : stop - self._starts[index]]
            pieces.append([f"{prefix}{number}" for number in piece] if prefix else piece)
            first += len(piece)
        items = pieces[0] if len(pieces) == 1 else [item for piece in pieces for item in piece]
        return Chunk(seed_deals(items), items) if self.are_seeds else Chunk(items)

    def _check(self, value: Any) -> Any:
        if self._takes_positions and isinstance(value, Position):
            self._game = same_game(value.game, self._game)
            refuse_won(value.observation[None])
            return value
        return check_seed(value) if self.are_seeds else check_deal(value)

    def _check_range(self, numbers: range) -> range:
        if numbers[_LONGEST_RANGE:]:
            raise FortressError(f"a range from {numbers[0]} is too long: the limit is {_LONGEST_RANGE:,}")
        return numbers

    def _from_values(self, values: Any) -> _Part:
        if isinstance(values, range) and values:
            self._check(values[0]), self._check(values[-1])
            return _Part("", self._check_range(values))
        alone = whole_number(values) is not None or not isinstance(values, Iterable)
        firsts: dict[Deal | Position, Deal | Position] = {}
        for deal in map(self._check, [values] if alone else values):
            number = NO_NUMBER if isinstance(deal, Position) else microsoft_number(deal)
            firsts.setdefault(deal if number == NO_NUMBER else number, deal)
        return _Part("", list(firsts.values()))

    def _from_text(self, text: str) -> list[_Part]:
        items = [item for item in map(str.strip, text.split(",")) if item]
        if any(re.match(r"0[0-9]{2}\b", item) for item in items):
            raise FortressError(
                f"{text[:50]!r} seems to have a thousands separator: a comma starts a new item"
            )
        return _without_repeats([part for item in items for part in self._read_parts(item)])

    def _read_parts(self, item: str) -> list[_Part]:
        if self.are_seeds or item.lower() not in TIERS:
            return [self._read_item(item)]
        if self.game != get_game("fortress"):
            raise FortressError(f"{item!r} is a list of Fortress deals, not of {self.game.title}")
        return [_Part("", range(deal, deal + 1)) for deal in tier_deals(item.lower())]

    def _read_item(self, item: str) -> _Part:
        """One name, or two with a dash between them. The second may leave out its prefix."""
        ends = [self._read_name(name.strip(), item) for name in re.split("[-–]", item, maxsplit=1)]
        (prefix, first), (last_prefix, last) = ends[0], ends[-1]
        if last_prefix not in ("", prefix):
            raise self._unreadable(item)
        if last < first:
            raise FortressError(f"the range {item!r} runs backwards")
        self._check(f"{prefix}{last}" if prefix else last)
        return _Part(prefix, self._check_range(range(first, last + 1)))

    def _read_name(self, name: str, item: str) -> tuple[str, int]:
        if _NUMBER.fullmatch(name):
            return "", int(name)
        try:
            usual = str(self._check(name))
        except FortressError:
            raise self._unreadable(item) from None
        prefix = usual.rstrip(digits)
        return prefix, int(usual.removeprefix(prefix))

    def _unreadable(self, item: str) -> FortressError:
        example = "0-999" if self.are_seeds else "3,5,10-20 or pysol:123456, or easy, medium or hard"
        return FortressError(f"cannot read {item[:50]!r}: write numbers and ranges, such as 7 or {example}")


def _without_repeats(parts: list[_Part]) -> list[_Part]:
    """Each deal stays in the first range that lists it."""
    plain, prefixed = [], []
    for index, (prefix, numbers) in enumerate(parts):
        shared = _count_microsoft_deals(prefix, numbers)
        plain.append((index, numbers[:shared]))
        prefixed.append((index, numbers[shared:]))
    kept = sorted([*_first_claims(plain), *_first_claims(prefixed)])
    return [_Part(parts[index].prefix, range(start, stop)) for index, start, stop in kept]


def _count_microsoft_deals(prefix: str, numbers: Sequence[int]) -> int:
    """PySol's low numbers are other names for Microsoft's deals."""
    if not prefix:
        return len(numbers)
    return bisect_left(numbers, True, key=lambda number: microsoft_number(f"{prefix}{number}") == NO_NUMBER)


def _first_claims(ranges: list[tuple[int, Sequence[int]]]) -> Iterator[tuple[int, int, int]]:
    """Cuts numbered ranges wherever one starts or stops. Gives each stretch with the first that covers it."""
    ahead = sorted(((each[0], index, each[-1] + 1) for index, each in ranges if each), reverse=True)
    edges = sorted({edge for start, _, stop in ahead for edge in (start, stop)})
    covering: list[tuple[int, int]] = []  # a heap of (index, stop)
    for start, stop in pairwise(edges):
        while ahead and ahead[-1][0] == start:
            heappush(covering, ahead.pop()[1:])
        while covering and covering[0][1] <= start:
            heappop(covering)
        if covering:
            yield covering[0][0], start, stop
