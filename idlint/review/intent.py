"""Whether a migration means to drop an index, a key, a trigger or a CHECK, though no statement names it."""

import re
from functools import cached_property
from pathlib import PurePosixPath

from idlint.model.difference import Constraint, TableDifference
from idlint.model.engine import Dialect
from idlint.model.history import Revision
from idlint.model.layout import Runner
from idlint.model.names import words
from idlint.model.schema import ForeignKey, Index, Origin, Schema, SchemaObject, Table, fold
from idlint.read.project import Project
from idlint.read.versions import step_name
from idlint.review.files import file_of, says, word
from idlint.sql.references import index_references, references
from idlint.sql.tokens import TokenKind, scan

#: What goes with a dropped table.
Droppable = Constraint | SchemaObject

_REMOVING = (
    r"\b(?:remov|drop|delet(?:e|ing) the|without|no longer|anymore|relax|loosen|lift|rid of|omit"
    r"|obsolete|unused|non |not unique)"
)
#: The steps of any rebuild are described in the same words.
_ROUTINE = (
    r"\b(?:restor|preserv|keep|put back|disabl|enabl|turn|pragma|temporar|(?:old|original|drop) table)"
    r"|\bre ?(?:creat|build|add)\w* (?:\w+ ){0,2}(?:index|indic|trigger|constraint)"
)
_PERMITTING = (
    r"\b(?:allow|permit|support|can|may)\w* (?:\w+ ){0,5}(?:duplicat|multiple|several|same|shar|more than)"
)
#: How each ORM names the copy of a table in a rebuild that it generates.
_GENERATED = {
    Runner.PRISMA: r'CREATE TABLE "new_',
    Runner.DRIZZLE: r"CREATE TABLE `__new_",
    Runner.ATLAS: r"CREATE TABLE `new_",
    Runner.TYPEORM: r'CREATE TABLE "temporary_',
}


def columns_of(item: Droppable, table: Table) -> set[str]:
    """The folded names of the table's columns that it uses."""
    if isinstance(item, ForeignKey):
        return set(map(fold, item.columns))
    if isinstance(item, Index):
        names = index_references(item, Dialect.SQLITE)
    else:
        names = references(item if isinstance(item, str) else item.sql, Dialect.SQLITE)
    return names & {fold(column.name) for column in table.columns}


class Intent:
    def __init__(self, project: Project, revision: Revision[Schema]) -> None:
        self._project, self._revision = project, revision
        self._file = file_of(project, revision.path)

    def covers(self, pair: TableDifference, item: Droppable) -> bool:
        return self._left_the_model(pair, item) or any(_says(text, pair, item) for text in self._remarks)

    @cached_property
    def _remarks(self) -> list[str]:
        """The migration's name, and each sentence of its comments up to its last statement, as words."""
        up = self._revision.up
        lines = self._project.read_hints(self._project.path(self._file)).split("\n")[
            : up[-1].location.end_line
        ]
        if self._revision.before.layout.is_code:
            comments = re.findall(r"(?:--|//|#|/\*).*", "\n".join(lines[max(0, up[0].location.line - 6) :]))
        else:
            tokens = scan("\n".join(lines), self._revision.before.dialect)
            comments = [token.text for token in tokens if token.kind is TokenKind.COMMENT]
        sentences = (
            part for text in comments if "idlint" not in text for part in re.split(r"[.;]\s", text[:2000])
        )
        return [_words(text) for text in (step_name(self._file), *sentences)]

    def _left_the_model(self, pair: TableDifference, item: Droppable) -> bool:
        """Whether an ORM wrote the rebuild, from a model that could have held the item."""
        runner = self._revision.before.layout.runner
        opening = _GENERATED.get(runner)
        if not (opening and any(s.text.startswith(opening + pair.name) for s in self._revision.up)):
            return False
        is_plain_index = (
            isinstance(item, Index)
            and not item.where
            and all(p.column and not p.collation for p in item.parts)
        )
        if runner is Runner.PRISMA:
            return is_plain_index or isinstance(item, ForeignKey)
        if runner is Runner.DRIZZLE and isinstance(item, Index) and item.sql:
            # An index that was written by hand is in no snapshot, and a generator's slip leaves it in both.
            files = self._revision.before.layout.files
            earlier = files[max(0, files.index(self._revision.path) - 1)]
            return self._is_in_snapshot(earlier, item) and not self._is_in_snapshot(self._file, item)
        return not isinstance(item, SchemaObject)

    def _is_in_snapshot(self, migration: str, index: Index) -> bool:
        path = PurePosixPath(migration)
        places = (
            path.with_name("snapshot.json"),
            path.parent / "meta" / f"{path.name.partition('_')[0]}_snapshot.json",
        )
        return says(self._project, map(str, places), word(index.name))


def _words(text: str) -> str:
    return " ".join(filter(str.isalnum, words(text)))


def _says(remark: str, pair: TableDifference, item: Droppable) -> bool:
    def has(name: str) -> bool:
        return bool(_words(name)) and re.search(rf"\b{_words(name)}s?\b", remark) is not None

    is_removal = re.search(_REMOVING, remark) and not re.search(_ROUTINE, remark)
    # Its statement may also be there, commented out.
    if (
        not isinstance(item, str)
        and item.name
        and has(item.name)
        and (is_removal or remark.startswith("create "))
    ):
        return True
    own = columns_of(item, pair.old)
    named = {fold(column.name) for column in pair.old.columns if has(column.name)} - {"key"}
    if named and not named & own:
        return False
    is_collated = isinstance(item, Index) and any(part.collation for part in item.parts)
    if is_collated and re.search(r"\b(?:case sensitiv|collat|nocase)", remark):
        return True
    # A commented-out index on its columns is a successor that something else will create.
    if isinstance(item, Index) and own <= named and re.match(r"create (?:unique )?index .* on ", remark):
        return has(pair.name)
    if isinstance(item, Index) and item.unique and re.search(_PERMITTING, remark):
        return True
    # "Drop the indexes" heads a list of DROP INDEX, from which this one is missing.
    is_vague = not named and re.search(r"\b(?:indexes|indices|triggers)\b", remark)
    return bool(is_removal and not is_vague and re.search(rf"\b(?:{_nouns(item, remark)})", remark))


def _nouns(item: Droppable, remark: str) -> str:
    """What a remark may call it."""
    if isinstance(item, SchemaObject):
        return "trigger"
    if isinstance(item, Index) and not item.unique:
        return "index|idx"
    if isinstance(item, Index):
        own = r"primary key|pk\b|uniq" if item.origin is Origin.PRIMARY_KEY else "uniq"
    else:
        own = (
            "check|validat|enum|restriction"
            if isinstance(item, str)
            else r"foreign key|fk|reference|relation"
        )
    names_a_kind = re.search(r"\b(?:null|uniq|check|foreign|fk|primary|default)", remark)
    return own if names_a_kind else f"{own}|constraint"
