"""Intervals and tests."""

from collections.abc import Mapping
from dataclasses import dataclass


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

    def __str__(self) -> str:
        if not self.total:
            return "-"
        low, high = self.interval
        return f"{self.share:.2%} ({100 * low:.2f}-{100 * high:.2f})"


def _wilson(count: int, total: int) -> tuple[float, float]:
    from scipy.stats import binomtest  # slow to import, and a single board needs no interval

    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return float(low), float(high)


def paired_p_value(only_first: int, only_second: int) -> float:
    """McNemar's exact two-sided test, on the deals that just one of two agents won."""
    from scipy.stats import binomtest

    return float(binomtest(only_first, only_first + only_second).pvalue) if only_first + only_second else 1.0


def quantile(counts: Mapping[int, int], share: float) -> int | None:
    """The least value that `share` of a histogram lies at or below."""
    total, seen = sum(counts.values()), 0
    for value in sorted(counts):
        seen += counts[value]
        if seen >= share * total:
            return value
    return None
