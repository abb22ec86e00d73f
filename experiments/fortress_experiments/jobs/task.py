"""What a job does for each deal, and what it counts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

from fortress_env.deal_list import Chunk
from fortress_env.solver import Budget
from fortress_experiments.jobs.results_file import Fields, Line
from fortress_experiments.reports.statistics import Rate


@dataclass
class Tally:
    """How many deals got each verdict. Each kind of job adds counts of its own."""

    verdicts: Counter[str] = field(default_factory=Counter)

    def __getitem__(self, verdict: str) -> int:
        return self.verdicts[verdict]

    @property
    def winnable(self) -> Rate:
        return Rate(self["winnable"], self.verdicts.total(), self["unknown"])

    def add(self, later: Self) -> None:
        self.verdicts.update(later.verdicts)


class Task[Totals: Tally](Protocol):
    """Picklable, and with results that do not depend on how the deals are split up."""

    @property
    def budget(self) -> Budget: ...

    @property
    def largest_chunk(self) -> int: ...

    @property
    def fields(self) -> Fields:
        """What a line holds after its label."""
        ...

    def __call__(self, chunk: Chunk) -> tuple[Totals, bytes]:
        """The totals, and the lines for the results file."""
        ...

    def labels(self, deal: Line) -> list[Line]:
        """The opening keys of each line that a deal gets, given the keys that name the deal."""
        ...

    def read(self, lines: list[Line]) -> Iterator[Any]:
        """Stored lines as `tally` takes them. An error, in a line's turn, says why it cannot be true."""
        ...

    def tally(self, deals: list[list[Any]]) -> Totals:
        """The totals of some deals, given what `read` makes of the lines of each."""
        ...
