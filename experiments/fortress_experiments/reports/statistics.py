"""Intervals and tests."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from typing import Any, NamedTuple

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


@dataclass(frozen=True)
class MeanRate(Rate):
    """The total of several seeds on the same deals, so that `share` is their mean."""

    shares: tuple[float, ...] = ()
    bounds: tuple[float, float] = (0.0, 1.0)

    @property
    def interval(self) -> tuple[float, float]:
        return self.bounds

    def figures(self) -> dict[str, Any]:
        return {name: value for name, value in super().figures().items() if name != "bounds"}


class Estimate(NamedTuple):
    mean: float
    interval: tuple[float, float]
    p_value: float  # two-sided, against a mean of 0


def welch(mean: float, spreads: Iterable[tuple[float, int]]) -> Estimate:
    """Student's t for a mean that is uncertain for several reasons, each a (variance, size) of a sample."""
    from scipy.stats import t  # only a method with seeds pays for the import

    parts = [(variance / size, size - 1) for variance, size in spreads if size > 1 and variance > 0]
    if not parts:
        return Estimate(mean, (mean, mean), float(mean == 0))
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / free for part, free in parts)  # Satterthwaite's
    low, high = t.interval(0.95, freedom, mean, sqrt(variance))
    return Estimate(mean, (float(low), float(high)), float(2 * t.sf(abs(mean) / sqrt(variance), freedom)))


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
