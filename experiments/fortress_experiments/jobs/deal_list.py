"""Lists of deals or seeds. Ranges stay ranges, so a million deals take no more room than ten."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from fortress_env.checks import check_seed, whole_number
from fortress_env.deals import Deal, check_deal, seed_deals
from fortress_env.errors import FortressError

BENCHMARK_DEALS = "1-10000"
_MOST = 2**40
_ITEM = re.compile(r"(pysol:|ms)?([0-9]{1,40})(?:[-–]\1?([0-9]{1,40}))?", re.IGNORECASE)


@dataclass(frozen=True)
class Chunk:
    """Some neighbours from a list."""

    deals: Sequence[Deal]
    seeds: Sequence[int] | None = None

    def __len__(self) -> int:
        return len(self.deals)

    def label(self, row: int) -> dict[str, Any]:
        """The keys that say, in a results file, which deal a line is about."""
        return {"deal": self.deals[row]} | ({} if self.seeds is None else {"seed": self.seeds[row]})


class DealList:
    """From text such as `3,5,10-20,pysol:123456`, from one number, or from any iterable."""

    def __init__(self, deals: Any = None, seeds: Any = None) -> None:
        if deals is not None and seeds is not None:
            raise FortressError("give deals or seeds, not both")
        self.are_seeds = seeds is not None
        given = seeds if self.are_seeds else BENCHMARK_DEALS if deals is None else deals
        self._parts = self._parse(given) if isinstance(given, str) else [self._from_values(given)]
        self._starts = [0, *accumulate(len(numbers) for _, numbers in self._parts)]
        if not len(self):
            raise FortressError(f"no {'seeds' if self.are_seeds else 'deals'} were listed")

    def __len__(self) -> int:
        return self._starts[-1]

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

    def _check(self, value: Any) -> Deal:
        return check_seed(value) if self.are_seeds else check_deal(value)

    def _from_values(self, values: Any) -> tuple[str, Sequence[Any]]:
        if isinstance(values, range) and values:
            self._check(values[0]), self._check(values[-1])
            return "", values
        alone = whole_number(values) is not None or not isinstance(values, Iterable)
        return "", [self._check(value) for value in ([values] if alone else values)]

    def _parse(self, text: str) -> list[tuple[str, Sequence[Any]]]:
        parts: list[tuple[str, Sequence[Any]]] = []
        for item in filter(None, ("-".join(map(str.strip, item.split("-"))) for item in text.split(","))):
            match = _ITEM.fullmatch(item)
            if not match or (self.are_seeds and match[1]):
                example = "0-999" if self.are_seeds else "3,5,10-20 or pysol:123456"
                raise FortressError(
                    f"cannot read {item[:50]!r}: write numbers and ranges, such as 7 or {example}"
                )
            if re.fullmatch(r"0[0-9]{2}", match[2]):
                raise FortressError(
                    f"{text[:50]!r} seems to have a thousands separator: a comma starts a new item"
                )
            prefix = "pysol:" if (match[1] or "").lower() == "pysol:" else ""
            first, last = int(match[2]), int(match[3] or match[2])
            if last < first:
                raise FortressError(f"the range {item} runs backwards")
            self._check(f"{prefix}{last}" if prefix else last)
            if last - first >= _MOST:
                raise FortressError(f"the range {item} is too long: the limit is {_MOST:,}")
            parts.append((prefix, range(first, last + 1)))
        return parts
