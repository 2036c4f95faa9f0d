"""A first settings file, from what was inferred."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from idlint.checks.sizes import known_size
from idlint.model import names
from idlint.model.evidence import Confidence, Key, Source
from idlint.model.layout import Runner
from idlint.model.profile import Profile
from idlint.model.schema import Column, Kind, Schema, Table
from idlint.report.visible import visible

_HEADER = """\
# Settings for idlint, inferred from this project. Review them.
#
# A line that is commented out shows what idlint infers or assumes on each run. Take the # away only
# to overrule that: a key that is declared here no longer follows the code."""


def draft(schemas: Sequence[Schema], profiles: Mapping[str, Profile], *, list_paths: bool) -> str:
    """The text of idlint.toml. What real rows showed is set, as CI lacks them; the rest is comments."""
    paths = [schema.path for schema in schemas if schema.layout.runner is not Runner.STDIN]
    listing = f"{'' if list_paths else '# '}paths = [{', '.join(map(_string, paths))}]"
    lines = [_HEADER, "", listing]
    for schema in schemas:
        is_shared = len(schemas) == 1
        prefix = "" if is_shared else f"schemas.{_key(schema.path)}."
        profile = profiles[schema.path]
        lines += [] if is_shared else ["", f"[{prefix[:-1]}]"]
        lines += [
            f"# rows = {profile.rows}  # expected in a table that has no figure of its own",
            f"# cache-size = {profile.cache_kib}  # KiB",
            f"# page-size = {profile.page_size}",
        ]
        for table in schema.tables:
            lines += ["", f"[{prefix}tables.{_key(table.name)}]", *_table(table, profile)]
    return "\n".join(lines) + "\n"


def _table(table: Table, profile: Profile) -> Iterator[str]:
    if table.rows and table.rows.source is Source.ROWS:
        yield f"rows = {table.rows.value}  # observed; raise it to what you expect"
    elif not table.rows and table.sample and table.sample.total:
        yield f"# rows = {table.sample.total}  # observed; declare it only if the table stays this small"
    else:
        yield f"# rows = {table.rows.value if table.rows else profile.rows}"
    for column in table.columns:
        setting = f"columns.{_key(column.name)}"
        if (
            column.key
            and not column.key.copies
            and any(column.name in i.columns for i in table.unique_indexes)
        ):
            yield from _key_line(f"{setting}.key", column, column.key)
        if column.size and column.size.source is Source.ROWS and column.size.value and not column.key:
            yield f"{setting}.bytes = {column.size.value}  # observed"
        elif table.without_rowid and column.kind in (Kind.TEXT, Kind.BLOB) and known_size(column) is None:
            yield f"# {setting}.bytes = 40  # fill in its typical size"


def _key_line(setting: str, column: Column, key: Key) -> Iterator[str]:
    if key.generator and key.confidence is not Confidence.POSSIBLE:
        best = key.evidence[0]
        if key.generator.name != "sequence":
            mark = "" if best.source is Source.ROWS else "# "
            yield f'{mark}{setting} = "{key.generator.name}"  # {visible(f"{best.note}, {best.location}")}'
    elif names.is_shaped_like_generated_id(column):
        why = "the evidence conflicts" if key.conflict else "unknown"
        yield f'# {setting} = "uuid4"  # {why}: fill in uuid4, uuid7, ulid, secret, natural, ...'


def _string(text: str) -> str:
    # JSON's escapes are TOML's, but TOML wants DEL escaped too.
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _string(name)
