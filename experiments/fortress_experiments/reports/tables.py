"""Plain text tables."""

import io
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fortress_env.terminal import printable


def table_text(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Never cut to a terminal's width, and never read as markup: cells may hold users' names."""
    table = Table(box=box.MARKDOWN)
    for index, heading in enumerate(headings):
        table.add_column(Text(printable(heading)), justify="right" if index else "left", no_wrap=True)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    text = io.StringIO()
    Console(file=text, width=10_000, color_system=None, force_jupyter=False).print(table)
    return "\n".join(line for line in text.getvalue().splitlines() if line.strip())
