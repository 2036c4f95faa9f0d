"""Whether a folder holds migrations, and which of its files apply in which order."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from idlint.model.layout import Runner
from idlint.read import flyway
from idlint.read.dialects import named_in
from idlint.read.project import Project
from idlint.read.runners import evident_runner, likely_runner
from idlint.read.survey import Surveyor
from idlint.read.versions import is_down, is_flyway_style, text_order, version_of

# A directive for the whole file stands among its first comments, and a blank line follows those.
_CHECKPOINT = r"(?:(?:--|#).*\n)*?-- atlas:checkpoint\b.*\n(?:(?:--|#).*\n)*\n"
_STEP_FILES = ("up.sql", "migration.sql")
#: A full schema whose name says that the numbered files beside it are only upgrades.
UP_TO_DATE = r"(?i)(?:^|[-_.])(?:latest|current)[-_.]"
_WHOLE_SCHEMA = (
    r"(?i)(?:\w+[-_.])?"
    r"(?:schema|structure|init|initial|base|baseline|create|tables|install|latest|current|full)\.sql(?:\.\w+)?"
)
_FULL_SCHEMAS = r"(?i)full(?:[-_]?schemas?)?|snapshots?|baselines?"
_DELTAS = r"(?i)deltas?|migrations?|upgrades?|updates?|patches|changes"


@dataclass(frozen=True, slots=True)
class FileSeries:
    """The files of a folder that make one schema, in order."""

    runner: Runner
    files: tuple[Path, ...]
    #: Where one folder serves several dialects, what marks this one's files: `*.sqlite.*` or `*.sql.sqlite`.
    tag: str | None = None
    #: Migrations that were left out because they are links out of the project.
    links: tuple[Path, ...] = ()


def is_sql(name: str) -> bool:
    has_ending = name.lower().endswith((".sql", ".ddl", ".psql")) or bool(dialect_suffix(name))
    return has_ending and not name.startswith("._")


def dialect_suffix(name: str) -> str:
    """The `sqlite` of `1_init.sql.sqlite`."""
    rest, _, last = name.lower().rpartition(".")
    return last if rest.endswith(".sql") and last.isalnum() and named_in(last) else ""


def is_step(file: Path) -> bool:
    """Whether a file's folder is one step in a series, and not a series itself."""
    return (
        file.name in (*_STEP_FILES, "down.sql")
        or re.match(r"[vV]?\d+(?![^\W_])", file.parent.name) is not None
    )


def series_in(project: Project, folder: Path, surveyor: Surveyor) -> list[FileSeries]:
    """The folder's migrations; or its one full schema, if the numbered files are only upgrades to that."""
    parts = full_and_deltas(folder)
    numbered, others = ([file for part in parts for file in _list(part)[0]], []) if parts else _list(folder)
    suffixes = sorted({dialect_suffix(file.name) for file in (*numbered, *others)} - {""})
    found: list[FileSeries] = []
    for suffix in suffixes or [""]:
        own, rest = (
            [f for f in files if dialect_suffix(f.name) in ("", suffix)] for files in (numbered, others)
        )
        series = _from_full(project, own, *parts) if parts else _series(project, folder, own, rest, surveyor)
        is_marked = len(suffixes) > 1
        found += (
            replace(s, tag=f"*.sql.{suffix}") if is_marked and s.runner is not Runner.SCHEMA_FILE else s
            for s in series
        )
    return found


def full_and_deltas(folder: Path) -> tuple[Path, Path] | None:
    """Its subfolders of numbered full schemas and of numbered changes, such as `full/3/` and `delta/4/`."""
    inner = [Path(entry) for entry in _entries(folder) if entry.is_dir(follow_symlinks=False)]
    full = next((each for each in inner if re.fullmatch(_FULL_SCHEMAS, each.name) and _list(each)[0]), None)
    deltas = next(
        (each for each in inner if full and re.fullmatch(_DELTAS, each.name) and _list(each)[0]), None
    )
    return (full, deltas) if full and deltas else None


def may_be_part(folder: Path) -> bool:
    """Whether a folder is named like one of `full_and_deltas`."""
    return (
        re.fullmatch(_FULL_SCHEMAS, folder.name) is not None or re.fullmatch(_DELTAS, folder.name) is not None
    )


def _from_full(project: Project, files: list[Path], full: Path, deltas: Path) -> list[FileSeries]:
    """A new database starts from the latest full schema, and takes only the deltas of later versions."""

    def version(file: Path) -> tuple[int, ...]:
        return version_of(file.relative_to(full.parent).parts[1])

    links = tuple(filter(project.leads_out, files))
    files = _up_files([file for file in files if file not in links], None)
    wholes = [file for file in files if file.is_relative_to(full)]
    start = max(map(version, wholes), default=())
    later = [file for file in files if file.is_relative_to(deltas) and version(file) > start]
    chosen = (*(file for file in wholes if version(file) == start), *_ordered(project, deltas, later, None))
    return [FileSeries(Runner.NUMBERED, chosen, None, links)] if chosen else []


def _series(
    project: Project, folder: Path, numbered: list[Path], others: list[Path], surveyor: Surveyor
) -> list[FileSeries]:
    links = tuple(file for file in numbered if file.is_symlink() and project.leads_out(file))
    numbered = [file for file in numbered if file not in links]
    others = [file for file in others if not project.leads_out(file)]
    if not numbered:
        return []
    runner = evident_runner(project, folder, numbered, map(surveyor, numbered))
    files = _ordered(project, folder, _up_files(numbered, runner), runner)
    if runner is Runner.ATLAS:
        # A new database starts from the last checkpoint.
        starts = [n for n, file in enumerate(files) if re.match(_CHECKPOINT, project.read_hints(file))]
        files = files[max(starts, default=0) :]
    whole = next((f for f in others if re.fullmatch(_WHOLE_SCHEMA, f.name) and surveyor(f).creates), None)
    if whole and not runner and re.search(UP_TO_DATE, whole.name):
        return [FileSeries(Runner.SCHEMA_FILE, (whole,))]
    if whole and not runner and not (surveyor.stand_alone(files) and _covers(files, whole, surveyor)):
        if _is_current(whole, files, surveyor):
            return [FileSeries(Runner.SCHEMA_FILE, (whole,))]
        files.insert(0, whole)
    elif not (whole or runner) and (start := _start_above(project, folder, files, surveyor)):
        files.insert(0, start)
    is_series = runner or _look_like_migrations(project.name(folder), files, surveyor)
    if not is_series and len(files) != 1:
        return []
    runner = runner or likely_runner(project, folder, files)
    # One numbered file starts a series only in a project that has a runner for it.
    if not is_series and (runner not in (Runner.SQLX, Runner.D1) or files[0].parent != folder):
        return []
    if runner is Runner.FLYWAY:
        files += sorted((file for file in others if file.name.startswith("R__")), key=lambda file: file.name)
    return [
        FileSeries(runner, tuple(chosen), tag, links) for tag, chosen in _by_dialect(files).items() if chosen
    ]


def _start_above(project: Project, folder: Path, files: list[Path], surveyor: Surveyor) -> Path | None:
    """The full schema beside a folder of changes, if these build on it and it does not have them yet."""
    if folder == project.root or not re.fullmatch(_DELTAS, folder.name):
        return None
    beside = [Path(entry) for entry in _entries(folder.parent) if re.fullmatch(_WHOLE_SCHEMA, entry.name)]
    if len(beside) != 1 or project.leads_out(whole := beside[0]):
        return None
    builds_on_it = surveyor.missing(files) & surveyor(whole).creates and not _covers(files, whole, surveyor)
    return whole if builds_on_it and not _is_current(whole, files, surveyor) else None


def _list(folder: Path) -> tuple[list[Path], list[Path]]:
    """The SQL files that have a version, in their name or their folder's; and the folder's other ones."""
    numbered: list[Path] = []
    others: list[Path] = []
    for entry in _entries(folder):
        path = folder / entry.name
        if is_sql(entry.name) and entry.is_file():
            (numbered if version_of(entry.name) else others).append(path)
        elif entry.is_dir(follow_symlinks=False):
            inner = [each.name for each in _entries(path) if is_sql(each.name) and each.is_file()]
            steps = [name for name in inner if name in _STEP_FILES]
            numbered += [path / name for name in steps or inner if is_step(path / name)]
    for path in flyway.nested_files(folder):
        (numbered if version_of(path.name) else others).append(path)
    return list(dict.fromkeys(numbered)), others


def _entries(folder: Path) -> list["os.DirEntry[str]"]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return []


def _up_files(files: Sequence[Path], runner: Runner | None) -> list[Path]:
    names = {file.name for file in files}
    files = [file for file in files if not is_down(file.name, names)]
    if runner is not Runner.FLYWAY:
        return files
    # A new database starts from the latest baseline, and skips the versions that it covers.
    baselines = [file for file in files if file.name.startswith("B")]
    start = sorted(baselines, key=lambda file: version_of(file.name))[-1:]
    covered = version_of(start[0].name) if start else ()
    return start + [file for file in files if file.name.startswith("V") and version_of(file.name) > covered]


def _ordered(project: Project, folder: Path, files: list[Path], runner: Runner | None) -> list[Path]:
    if runner is Runner.DRIZZLE and (tags := [tag for tag, _ in journal(project, folder)]):
        by_tag = {file.stem: file for file in files}
        # Drizzle runs only what its journal lists.
        return [by_tag[tag] for tag in dict.fromkeys(tags) if tag in by_tag] or files
    entries = {file: file.relative_to(folder).parts[0] for file in files}
    if runner is Runner.DRIZZLE and any(re.match(r"\d{4}", file.parent.name) for file in files):
        return sorted(files, key=entries.__getitem__)
    as_text = {file: key for file in files if (key := text_order(runner, entries[file])) is not None}
    if as_text:
        return sorted(files, key=as_text.__getitem__)

    def place(file: Path) -> tuple[tuple[int, ...], tuple[int, ...], str]:
        step = file.name if file.parent == folder or is_flyway_style(file.name) else file.parent.name
        return version_of(step), version_of(file.name), str(file)

    return sorted(files, key=place)


def journal(project: Project, folder: Path) -> list[tuple[str, Any]]:
    """The tag and the `when` of each entry in Drizzle's journal."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        entries = json.loads(project.read_hints(folder / "meta" / "_journal.json"))["entries"]
        return [(str(entry["tag"]), entry.get("when")) for entry in entries]
    return []


def _covers(files: Sequence[Path], whole: Path, surveyor: Surveyor) -> bool:
    """Whether the migrations make the schema's tables themselves, so that the full schema is their dump."""
    tables = surveyor(whole).creates
    return len(tables & surveyor.created(files)) >= 0.75 * len(tables) and not _are_snapshots(files, surveyor)


def _is_current(whole: Path, upgrades: Sequence[Path], surveyor: Surveyor) -> bool:
    """Whether a full schema already has what the numbered files add. If not, they build on it."""
    surveys = list(map(surveyor, upgrades))
    added = surveyor.created(upgrades).union(*(found.adds for found in surveys))
    # An index counts only where nothing else tells, since a full schema may have it as a constraint.
    added = added or {name for found in surveys for name in found.names("create (?:unique )?index")}
    words = surveyor(whole).words
    return 2 * sum(f" {name} " in words for name in added) >= len(added)


def _are_snapshots(files: Sequence[Path], surveyor: Surveyor) -> bool:
    """Whether each file makes the same tables again, as old versions and dated dumps do."""
    again = sum(
        2 * len(before.creates & after.creates) > len(after.creates) and not after.needs and not after.adds
        for before, after in pairwise(map(surveyor, files))
    )
    return again > 0 and 2 * again >= len(files) - 1


def _look_like_migrations(name: str, files: Sequence[Path], surveyor: Surveyor) -> bool:
    """For numbered files that bear no runner's mark."""
    if "migrat" in "/".join(name.lower().split("/")[-3:]) or any(".up." in file.name for file in files):
        return True
    # Numbered folders are as often lessons or services, and `db1.sql` and `db2.sql` two databases, unless one
    # builds on another.
    are_wholes = all(re.fullmatch(r"(?i)(?:schema|db)[-_. ]?\d+\.sql", file.name) for file in files)
    are_apart = are_wholes or len({file.parent for file in files}) > 1
    if are_apart and not any(surveyor(file).needs for file in files):
        return False
    return len(files) > 1 and surveyor.stand_alone(files) and not _are_snapshots(files, surveyor)


def _by_dialect(files: Sequence[Path]) -> dict[str | None, list[Path]]:
    tags = {
        file: next((p for p in file.name.split(".")[1:-1] if p.isalnum() and named_in(p)), None)
        for file in files
    }
    found = sorted(set(filter(None, tags.values())))
    if len(found) < 2:
        return {None: list(files)}
    groups: dict[str | None, list[Path]] = {}
    for tag in found:
        own = {version_of(file.name) for file in files if tags[file] == tag}
        groups[f"*.{tag}.*"] = [
            f for f in files if tags[f] == tag or (not tags[f] and version_of(f.name) not in own)
        ]
    return groups
