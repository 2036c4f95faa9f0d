"""A migration's repair as changes to lines. No line that stays is shown, since it may hold rows."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from idlint.model.finding import Repair
from idlint.report.remarks import Listing
from idlint.report.visible import visible_lines


class Hunk(NamedTuple):
    #: How many lines stand above it, in the file as it is and as it should be.
    above: int
    above_repaired: int
    #: With their line ends.
    removed: list[str]
    added: list[str]

    @property
    def marked(self) -> list[str]:
        return [*(f"-{line}" for line in self.removed), *(f"+{line}" for line in self.added)]


def hunks(repair: Repair) -> Iterator[Hunk]:
    old, new = _lines(repair.current), _lines(repair.repaired)
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield Hunk(start, new_start, old[start:end], new[new_start:new_end])


def listing(repair: Repair) -> Listing:
    """For people: each change under the number of its line."""
    lines = []
    for hunk in hunks(repair):
        place = f"line {hunk.above + 1}" if hunk.removed else f"after line {hunk.above}"
        lines.append(f" @@ {place if hunk.removed or hunk.above else 'at the top'}")
        lines += (visible_lines(line)[0] for line in hunk.marked)
    return Listing("diff", tuple(lines), is_whole=True)


def unified(repair: Repair) -> str | None:
    """For `patch -p1`, or `git apply --unidiff-zero`. None for a file that they would damage."""
    if not repair.is_patchable:
        return None
    current, repaired = (
        "\ufeff" * repair.has_mark + text.replace("\n", repair.newline)
        for text in (repair.current, repair.repaired)
    )
    lines = [f"--- a/{repair.path}\t\n", f"+++ b/{repair.path}\t\n"]
    for hunk in hunks(replace(repair, current=current, repaired=repaired)):
        spans = ((hunk.above, len(hunk.removed)), (hunk.above_repaired, len(hunk.added)))
        old, new = (f"{above + bool(count)},{count}" for above, count in spans)
        lines.append(f"@@ -{old} +{new} @@\n")
        lines += (s if s.endswith("\n") else f"{s}\n\\ No newline at end of file\n" for s in hunk.marked)
    return "".join(lines)


def _lines(text: str) -> list[str]:
    """`splitlines` would also cut at a form feed, where no editor does."""
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + [last] * bool(last)
