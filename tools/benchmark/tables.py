"""Markdown tables, printed a row at a time, and their places in docs/performance.md."""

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


def place_table(page: str, name: str, table: Table) -> str:
    """Replaces what is between the lines <!-- NAME --> and <!-- end -->."""
    before, start, rest = page.partition(f"<!-- {name} -->\n")
    _, end, after = rest.partition("<!-- end -->\n")
    if not end:
        raise ValueError(f"the page has no place for the table '{name}'")
    return "\n".join([before + start, *table.lines, "", end + after])


def format_time(seconds: float) -> str:
    """With three digits."""
    rounded = float(f"{seconds:.2e}")
    scale, unit = (1, "s") if rounded >= 1 else (1e3, "ms") if rounded >= 1e-3 else (1e6, "µs")
    return f"{rounded * scale:#.3g}".rstrip(".") + f" {unit}"


def format_bytes(count: int) -> str:
    return f"{count / 1e3:.0f} kB" if count < 1e6 else f"{count / 1e6:.0f} MB"
