"""How benchmarks print their results."""

from collections.abc import Iterable, Sequence


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, text_columns: int = 1) -> None:
    """Each row is printed as it comes. Columns after the first `text_columns` are aligned as numbers."""
    print(f"\n| {' | '.join(headings)} |")
    print("|" + "".join("---|" if n < text_columns else "--:|" for n in range(len(headings))))
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")
    print()
