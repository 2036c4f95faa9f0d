"""Finds Rails' schema files. Each is one database."""

import re
from pathlib import Path

from idlint.read.code.description import files_at, whole_file
from idlint.read.scripts import SchemaSource
from idlint.read.selection import Selector


def find(selector: Selector, top: Path) -> list[SchemaSource]:
    project, found = selector.project, []
    for name in files_at(project, top, ".rb"):
        is_likely = top.is_file() or re.search(r"(?:^|/)db/(?!\w*migrate/)|schema[^/]*$", name)
        if is_likely and re.search(r"(?m)^\s*ActiveRecord::Schema\b", project.read_hints(project.path(name))):
            from idlint.read.code.rails.schema import read_schema

            found.append(read_schema(project, whole_file(project, name), selector.dialect))
    return found
