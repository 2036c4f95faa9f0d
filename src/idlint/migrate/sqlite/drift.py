"""Checks that the live database is the one that the script was planned for."""

import re
from collections.abc import Iterable, Iterator, Sequence

from idlint.migrate.sqlite.difference import Difference, TablePair
from idlint.migrate.sqlite.frame import Action, Check, Frame, Item
from idlint.model.schema import Index, fold
from idlint.sql.names import literal

_REPLAN = "Plan again from the database itself: idlint migrate FILE"
# Blanks, quotes and semicolons, which no two copies of a schema need agree on.
_IGNORED = " \t\n\r\"'`[];"


def essence(sql: str) -> str:
    """A definition without comments and layout. The view in `same_definitions` does the same in SQL."""
    sql += "\n"
    while 0 <= (start := sql.find("/*")) <= (end := sql.find("*/")) - 2:
        sql = sql[:start] + sql[end + 2 :]
    return re.sub(r"--[^\n]*", "", sql).translate(dict.fromkeys(map(ord, _IGNORED)))


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(literal, names))


def same_definitions(difference: Difference, pairs: Sequence[TablePair], frame: Frame) -> Iterator[Item]:
    """A rebuild writes the planned text, so anything else in the live table would be lost. No pragma shows
    a CHECK or a trigger, so the text itself is compared."""
    view = f"idlint_live_{frame.suffix}"
    stripped = "s"
    for character in _IGNORED:
        stripped = f"replace({stripped}, char({ord(character)}), '')"
    yield Action(
        f"""CREATE {frame.temp}VIEW {view} AS WITH RECURSIVE
  a(t, s) AS (SELECT tbl_name, sql || char(10) FROM sqlite_master
    WHERE sql NOT NULL AND tbl_name COLLATE NOCASE IN ({listed(pair.name for pair in pairs)})
    UNION ALL SELECT t, substr(s, 1, instr(s, '/*') - 1) || substr(s, instr(s, '*/') + 2) FROM a
    WHERE instr(s, '/*') BETWEEN 1 AND instr(s, '*/') - 2),
  b(t, s) AS (SELECT t, s FROM a WHERE instr(s, '/*') NOT BETWEEN 1 AND instr(s, '*/') - 2
    UNION ALL SELECT t, substr(s, 1, instr(s, '--') - 1)
      || substr(s, instr(s, '--') + instr(substr(s, instr(s, '--')), char(10)) - 1) FROM b
    WHERE instr(s, '--'))
  SELECT t AS owner, {stripped} AS definition
  FROM b WHERE NOT instr(s, '--')""",
        "The live definitions, without comments, blanks and quotes, must be those that were planned for.",
    )
    for pair in pairs:
        texts = [pair.old.sql, *(index.sql for index in pair.old.indexes if index.sql)]
        texts += [trigger.sql for trigger in difference.triggers([pair.name])]
        planned = ",\n    ".join(literal(essence(sql)) for sql in texts)
        yield Check(
            f"{pair.name} is as planned",
            f"(SELECT count(*) = {len(texts)} AND min(definition COLLATE NOCASE IN (\n    {planned}\n"
            f"  )) FROM {view} WHERE owner = {literal(pair.name)} COLLATE NOCASE)",
            f"{pair.name}, its indexes or its triggers are not as this script expects. {_REPLAN}",
        )
    yield Action(f"DROP VIEW {view}")


def same_indexes(pair: TablePair) -> Check:
    """For a table that only gains or loses indexes: their columns exist, and so do those that take over."""
    table = literal(pair.name)
    columns = sorted({column for index in pair.added_indexes for column in index.columns} - {"<expr>"})
    conditions = [f"EXISTS (SELECT 1 FROM pragma_table_xinfo({table}))"]
    if columns:
        found = f"SELECT count(*) FROM pragma_table_xinfo({table}) WHERE name COLLATE NOCASE"
        conditions = [f"({found} IN ({listed(columns)})) = {len(columns)}"]
    leading = {index.columns[0] for index in pair.dropped_indexes}
    conditions += [
        has_index(pair.name, index)
        for index in pair.old.indexes
        if index.name and index.columns[0] in leading
    ]
    return Check(
        f"{pair.name} is as planned",
        "\n  AND ".join(conditions),
        f"{pair.name} or its indexes are not as this script expects. {_REPLAN}",
    )


def no_other_children(name: str, known: Sequence[str], frame: Frame) -> Check:
    # D1 does not let its own tables be inspected.
    own = " AND m.name NOT GLOB '_cf_*'" if frame.d1 else ""
    others = f" AND m.name COLLATE NOCASE NOT IN ({listed(known)})" if known else ""
    return Check(
        f"the children of {name} are known",
        f"NOT EXISTS (SELECT 1 FROM sqlite_master AS m, pragma_foreign_key_list(m.name) AS f\n"
        f"    WHERE m.type = 'table'{own} AND f.\"table\" = {literal(name)} COLLATE NOCASE{others})",
        f"a table that this script does not know refers to {name}. {_REPLAN}",
    )


def no_other_dependents(difference: Difference, name: str) -> Check:
    """Views, triggers and FTS tables that were not rehearsed might not survive the table's new shape."""
    word = re.compile(rf"[^a-z0-9_]{re.escape(fold(name))}[^a-z0-9_]")
    known = [item.name for item in difference.before.objects if word.search(fold(item.sql) + " ")]
    others = f" AND name COLLATE NOCASE NOT IN ({listed(known)})" if known else ""
    pattern = "*[^a-z0-9_]" + re.sub(r"([*?\[])", r"[\1]", fold(name)) + "[^a-z0-9_]*"
    return Check(
        f"the users of {name} are known",
        "NOT EXISTS (SELECT 1 FROM sqlite_master WHERE type <> 'index' AND ifnull(rootpage, 0) = 0\n"
        f"    AND lower(sql) || ' ' GLOB {literal(pattern)}{others})",
        f"a view, trigger or virtual table that this script does not know names {name}. {_REPLAN}",
    )


def has_index(table: str, index: Index) -> str:
    terms = ",".join(f"{part.column or ''} {part.collation or 'binary'}" for part in index.parts)
    named = f" AND i.name = {literal(index.name)} COLLATE NOCASE" if index.sql else ""
    return (
        f'EXISTS (SELECT 1 FROM pragma_index_list({literal(table)}) AS i WHERE i."unique" = {index.unique:d}'
        f" AND i.partial = {index.where is not None:d}{named}\n"
        "    AND (SELECT group_concat(ifnull(name, '') || ' ' || coll) FROM pragma_index_xinfo(i.name)"
        f" WHERE key)\n    = {literal(terms)} COLLATE NOCASE)"
    )
