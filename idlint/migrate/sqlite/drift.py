"""Checks that the live database is the one that the script was planned for."""

import re
from collections.abc import Iterable, Iterator, Sequence

from idlint.migrate.sqlite.frame import Action, Check, Frame, Item
from idlint.model.difference import Difference, TableDifference
from idlint.model.review import Host
from idlint.model.schema import Index, fold
from idlint.sql.names import identifier, literal

_REPLAN = "Plan again with: idlint migrate DATABASE"
_LIST_WIDTH = 100
# Blanks, quotes and semicolons, which no two copies of a schema need agree on.
_IGNORED = " \t\n\r\"'`[];"


def essence(sql: str) -> str:
    """A definition without comments and layout. The view in `same_definitions` does the same in SQL."""
    sql += "\n"
    while 0 <= (start := sql.find("/*")) <= (end := sql.find("*/")) - 2:
        sql = sql[:start] + sql[end + 2 :]
    return re.sub(r"--[^\n]*", "", sql).translate(dict.fromkeys(map(ord, _IGNORED)))


def listed(names: Iterable[str]) -> str:
    """Values for IN, with a line break wherever a line would grow too long to read."""
    lines = [""]
    for value in map(literal, names):
        if lines[-1] and len(lines[-1] + value) > _LIST_WIDTH:
            lines.append("")
        lines[-1] += f"{value}, "
    gap = "\n    " if len(lines) > 1 or len(lines[0]) > _LIST_WIDTH / 3 else ""
    return "".join(gap + line.rstrip() for line in lines).removesuffix(",")


def same_definitions(
    difference: Difference, pairs: Sequence[TableDifference], frame: Frame
) -> Iterator[Item]:
    """Check that the live tables, indexes and triggers have the planned text: a rebuild would lose the rest.

    The text is compared because no pragma shows a CHECK or a trigger.
    """
    view = f"idlint_old_{frame.suffix}"
    yield Action(
        f"""CREATE {frame.temp}VIEW {view} AS WITH RECURSIVE
  blocks(t, s) AS (SELECT tbl_name, sql || char(10) FROM sqlite_master
    WHERE sql NOT NULL AND tbl_name COLLATE NOCASE IN ({listed(pair.name for pair in pairs)})
    UNION ALL SELECT t, substr(s, 1, instr(s, '/*') - 1) || substr(s, instr(s, '*/') + 2) FROM blocks
    WHERE instr(s, '/*') BETWEEN 1 AND instr(s, '*/') - 2),
  lines(t, s) AS (SELECT t, s FROM blocks WHERE instr(s, '/*') NOT BETWEEN 1 AND instr(s, '*/') - 2
    UNION ALL SELECT t, substr(s, 1, instr(s, '--') - 1)
      || substr(s, instr(s, '--') + instr(substr(s, instr(s, '--')), char(10)) - 1) FROM lines
    WHERE instr(s, '--')),
  marks(t, s, m) AS (SELECT t, s, char({", ".join(str(ord(c)) for c in _IGNORED)}) FROM lines
    WHERE NOT instr(s, '--')
    UNION ALL SELECT t, replace(s, substr(m, 1, 1), ''), substr(m, 2) FROM marks WHERE m <> '')
  SELECT t AS owner, s AS definition FROM marks WHERE m = ''""",
        "The live definitions, without comments, blanks and quotes, must be those that were planned for.",
    )
    for pair in pairs:
        texts = [pair.old.sql, *(index.sql for index in pair.old.indexes if index.sql)]
        texts += [trigger.sql for trigger in difference.triggers([pair.name])]
        planned = ",\n    ".join(literal(essence(sql)) for sql in texts)
        name = literal(pair.name)
        yield Check(
            f"{pair.name} is as planned",
            f"(SELECT count(*) = {len(texts)} AND min(definition COLLATE NOCASE IN (\n    {planned}\n"
            f"  )) FROM {view} WHERE owner = {name} COLLATE NOCASE)\n"
            # A string that holds `--` passes for a comment, and could hide a column that was added after it.
            f"  AND (SELECT count(*) FROM pragma_table_xinfo({name})) = {len(pair.old.columns)}",
            f"{pair.name}, its indexes or its triggers are not as planned. {_REPLAN}",
        )
    yield Action(f"DROP VIEW {view}")


def same_indexes(pairs: Sequence[TableDifference]) -> Iterator[Check]:
    """For tables that change in place: their columns exist, and so do the indexes that take over."""
    indexes = []
    for pair in pairs:
        if columns := sorted({*pair.dropped} | quoted_columns(pair)):
            found = f"SELECT count(*) FROM pragma_table_xinfo({literal(pair.name)}) WHERE name COLLATE NOCASE"
            yield Check(
                f"{pair.name} is as planned",
                f"({found} IN ({listed(columns)})) = {len(columns)}",
                f"the columns of {pair.name} are not as planned. {_REPLAN}",
            )
        leading = {index.columns[0] for index in pair.dropped_indexes}
        indexes += [(pair.name, i) for i in pair.old.indexes if i.name and i.columns[0] in leading]
    if indexes:
        yield Check(
            "the indexes are as planned",
            have_indexes(indexes),
            f"an index to drop, or one that takes over from it, is not as planned. {_REPLAN}",
            "Each index to drop, and those that take over: table, name, unique, partial, columns.",
        )


def quoted_columns(pair: TableDifference) -> set[str]:
    """The new indexes' columns that need quotes. If one is missing, CREATE INDEX takes it for a string."""
    columns = (part.column for index in pair.added_indexes for part in index.parts)
    return {name for name in columns if name and identifier(name) != name}


def count_named(names: Iterable[str]) -> str:
    found = "SELECT count(*) FROM sqlite_master WHERE type <> 'trigger' AND name COLLATE NOCASE"
    return f"({found} IN ({listed(names)}))"


def names_are_free(names: Sequence[str]) -> Check:
    failure = f"an index that this script adds is there already. {_REPLAN}"
    return Check("the new names are free", f"{count_named(names)} = 0", failure)


def no_other_children(difference: Difference, names: Sequence[str], frame: Frame) -> Check:
    known = difference.children(names)
    # D1 does not let its own tables be inspected.
    own = " AND m.name NOT GLOB '_cf_*'" if frame.host is Host.D1 else ""
    others = f"\n    AND m.name COLLATE NOCASE NOT IN ({listed(known)})" if known else ""
    return Check(
        "all children are known",
        f"NOT EXISTS (SELECT 1 FROM sqlite_master AS m, pragma_foreign_key_list(m.name) AS f\n"
        f"    WHERE m.type = 'table'{own} AND f.\"table\" COLLATE NOCASE IN ({listed(names)}){others})",
        f"a table that this script does not know refers to {' or '.join(names)}. {_REPLAN}",
    )


def no_other_dependents(difference: Difference, name: str) -> Check:
    """Views, triggers and FTS tables that were not rehearsed might not survive the table's new shape."""
    word = re.compile(rf"[^a-z0-9_]{re.escape(fold(name))}[^a-z0-9_]")
    known = [item.name for item in difference.before.objects if word.search(fold(item.sql) + " ")]
    others = f" AND name COLLATE NOCASE NOT IN ({listed(known)})" if known else ""
    # The name stays out of the pattern, which D1 limits to 50 bytes.
    marked = f"replace(lower(sql), {literal(fold(name))}, 'X') || ' '"
    return Check(
        f"the users of {name} are known",
        "NOT EXISTS (SELECT 1 FROM sqlite_master WHERE type <> 'index' AND ifnull(rootpage, 0) = 0\n"
        f"    AND {marked} GLOB '*[^a-z0-9_X]X[^a-z0-9_X]*'{others})",
        f"a view, trigger or virtual table that this script does not know names {name}. {_REPLAN}",
    )


def have_indexes(indexes: Sequence[tuple[str, Index]]) -> str:
    """The condition that these tables have these indexes. One that a constraint makes may have any name."""
    rows = []
    for table, index in indexes:
        terms = ", ".join(f"{part.column or ''} {part.collation or 'binary'}" for part in index.parts)
        names = ", ".join(literal(fold(name)) for name in (table, index.name if index.sql else ""))
        rows.append(f"({names}, {index.unique:d}, {index.where is not None:d}, {literal(fold(terms))})")
    planned = ",\n    ".join(rows)
    return f"""NOT EXISTS (SELECT * FROM (VALUES
    {planned}
  ) EXCEPT SELECT lower(m.name), lower(CASE i.origin WHEN 'c' THEN i.name ELSE '' END), i."unique", i.partial,
    (SELECT lower(group_concat(ifnull(name, '') || ' ' || coll, ', '))
      FROM pragma_index_xinfo(i.name) WHERE key)
  FROM sqlite_master AS m, pragma_index_list(m.name) AS i
  WHERE m.name COLLATE NOCASE IN ({listed(dict.fromkeys(table for table, _ in indexes))}))"""
