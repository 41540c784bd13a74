"""Markdown tables, printed a row at a time, and their places in docs/performance.md."""

import re
from collections.abc import Iterable

from harness.compiler import REPOSITORY

PAGE = REPOSITORY / "docs/performance.md"


class Table:
    def __init__(self, *headings: str) -> None:
        self.lines: list[str] = []
        self.add(*headings)
        self.add(*["---"] * len(headings))

    def add(self, *cells: str) -> None:
        self.lines.append(f"| {' | '.join(cells)} |")
        print(self.lines[-1], flush=True)

    def keep(self, rows: Iterable[int]) -> None:
        """Leaves only these rows, in this order."""
        head, body = self.lines[:2], self.lines[2:]
        self.lines = head + [body[row] for row in rows]


def write_to_page(name: str, table: Table) -> None:
    """Replaces what is between the lines <!-- NAME --> and <!-- end -->."""
    place = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    text, count = place.subn(lambda _: "\n" + "\n".join(table.lines) + "\n\n", PAGE.read_text())
    if count != 1:
        raise ValueError(f"{PAGE} has no place for the table '{name}'")
    PAGE.write_text(text)


def format_time(seconds: float) -> str:
    """With three digits."""
    rounded = float(f"{seconds:.2e}")
    scale, unit = (1, "s") if rounded >= 1 else (1e3, "ms") if rounded >= 1e-3 else (1e6, "µs")
    return f"{rounded * scale:#.3g}".rstrip(".") + f" {unit}"


def format_bytes(count: int) -> str:
    return f"{count / 1e3:.0f} kB" if count < 1e6 else f"{count / 1e6:.0f} MB"
