"""How a measurement is shown and stored: as the median of its rounds, with the lowest and the highest."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import median
from typing import Any


@dataclass(frozen=True)
class Row:
    name: str
    rounds: Sequence[float]
    unit: str
    peer: str = ""
    peer_rounds: Sequence[float] = ()  # each was taken beside ours of the same index

    @property
    def value(self) -> float:
        return median(self.rounds)

    @property
    def peer_value(self) -> float | None:
        return median(self.peer_rounds) if self.peer_rounds else None

    @property
    def ratios(self) -> list[float]:
        return [ours / theirs for ours, theirs in zip(self.rounds, self.peer_rounds, strict=False)]

    def cells(self) -> list[str]:
        cells = [self.name, f"{_rounded(self.value)} {self.unit}{_spread(self.rounds)}", self.peer]
        if not (ratios := self.ratios):
            return [*cells, "", ""]
        ends = f" ({min(ratios):.2f}-{max(ratios):.2f})" if len(ratios) > 1 else ""
        return [*cells, _rounded(median(self.peer_rounds)), f"{median(ratios):.2f}x{ends}"]

    def figures(self) -> dict[str, Any]:
        return {"value": self.value, "peer_value": self.peer_value} | asdict(self)


def _rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def _spread(rounds: Sequence[float]) -> str:
    low, high = (100 * (end / median(rounds) - 1) for end in (min(rounds), max(rounds)))
    return f" (-{abs(low):.0f}/+{high:.0f}%)" if len(rounds) > 1 else ""
