"""Text that was cut from source files and joined, with the place of each character."""

from collections.abc import Iterable
from dataclasses import dataclass

from idlint.model.location import Anchor, SourceMap
from idlint.source.tree import File


@dataclass(frozen=True, slots=True)
class Spliced:
    text: str
    places: list[tuple[File, int]]

    @classmethod
    def copied(cls, file: File, start: int, end: int) -> "Spliced":
        return cls(file.text[start:end], [(file, at) for at in range(start, end)])

    @classmethod
    def standing_for(cls, text: str, file: File, offset: int) -> "Spliced":
        """Text that the source does not have, shown at one place."""
        return cls(text, [(file, offset)] * len(text))

    @classmethod
    def joined(cls, parts: Iterable["Spliced"]) -> "Spliced":
        parts = list(parts)
        return cls("".join(part.text for part in parts), [place for part in parts for place in part.places])

    def cut(self, start: int, end: int | None = None) -> "Spliced":
        return Spliced(self.text[start:end], self.places[start:end])

    def followed_by(self, text: str) -> "Spliced":
        return Spliced(self.text + text, self.places + self.places[-1:] * len(text))

    def with_spans(self, changes: Iterable[tuple[int, int, "Spliced | str"]]) -> "Spliced":
        """With other text in place of some spans, which are given in order."""
        parts, done = [], 0
        for start, end, new in changes:
            given = Spliced.standing_for(new, *self.places[start]) if isinstance(new, str) else new
            parts += [self.cut(done, start), given]
            done = end
        return Spliced.joined([*parts, self.cut(done)]) if parts else self

    @property
    def source_map(self) -> SourceMap:
        """The same as `places`, in a form that outlives the syntax trees."""
        anchors, before = [], None
        for number, (file, at) in enumerate(self.places):
            if before != (file, at - 1) or file.text[at - 1] == "\n":
                anchors.append(Anchor(number, file.locate(at, at + 1), is_copy=True))
            before = file, at
        return SourceMap(tuple(anchors))
