"""Intervals and tests."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from typing import Any

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Rate:
    """`count` of `total`. `undecided` more of the total may belong to the count."""

    count: int
    total: int
    undecided: int = 0

    @property
    def share(self) -> float:
        return self.count / self.total if self.total else float("nan")

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, with the undecided counted against the low end and for the high end."""
        if not self.total:
            return 0.0, 1.0
        return _wilson(self.count, self.total)[0], _wilson(self.count + self.undecided, self.total)[1]

    def figures(self) -> dict[str, Any]:
        """As a summary stores it."""
        share = round(self.share, 6) if self.total else None
        return vars(self) | {"share": share, "interval": [round(end, 6) for end in self.interval]}

    def __str__(self) -> str:
        if not self.total:
            return "-"
        low, high = self.interval
        return f"{self.share:.2%} ({100 * low:.2f}-{100 * high:.2f})"


def _wilson(count: int, total: int) -> tuple[float, float]:
    """Written out, since scipy.stats takes longer to import than a small job takes to run."""
    centre, scale = 2 * count + _Z**2, 2 * (total + _Z**2)
    reach = _Z * sqrt(4 * count * (total - count) / total + _Z**2)
    return (centre - reach) / scale if count else 0.0, (centre + reach) / scale if count < total else 1.0


def paired_p_value(only_first: int, only_second: int) -> float:
    """McNemar's exact two-sided test, on the deals that just one of two agents won."""
    from scipy.special import betainc  # only a comparison pays for the import

    fewer, more = sorted((only_first, only_second))
    # betainc(n - k, k + 1, 1/2) is the chance of at most k heads in n tosses.
    return min(2 * float(betainc(more, fewer + 1, 0.5)), 1.0) if more > fewer + 1 else 1.0


def quantile(counts: Mapping[int, int], share: float) -> int | None:
    """The least value that `share` of a histogram lies at or below."""
    total, seen = sum(counts.values()), 0
    for value in sorted(counts):
        seen += counts[value]
        if seen >= share * total:
            return value
    return None
