"""Each file under cases/ holds small projects. A project starts with `#### GENERATOR: what it shows`.

GENERATOR is what fills `notes.id`, or `none`. The line that the evidence must cite ends in `<-`.
"""

from pathlib import Path

import pytest

from idlint.model.generators import GENERATORS


def cases(folder=Path(__file__).parent / "cases"):
    for path in sorted(folder.glob("*.txt")):
        for case in path.read_text(encoding="utf-8").split("#### ")[1:]:
            heading, _, files = case.partition("\n")
            generator, _, title = heading.partition(": ")
            yield pytest.param(generator, files, id=f"{path.stem}: {title}")


def marked(files):
    return {
        (lines[0], number)
        for lines in (part.split("\n") for part in files.split("=== ")[1:])
        for number, line in enumerate(lines)
        if line.endswith(" <-")
    }


@pytest.mark.parametrize(("generator", "files"), list(cases()))
def test_a_key_is_tied_to_the_generator_that_fills_it_and_to_no_other(app, generator, files):
    key = app.key(files.replace(" <-\n", "\n"))
    claimed = [item for item in key.evidence if item.confidence != "possible"]
    if generator == "none":
        assert claimed == []
    else:
        assert key.generator is GENERATORS[generator]
        assert (claimed[0].location.path, claimed[0].location.line) in marked(files)
