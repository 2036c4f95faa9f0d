"""Which tool applies a folder of migrations."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from idlint.model.layout import Runner
from idlint.read.manifests import manifests
from idlint.read.project import Project
from idlint.read.survey import Survey
from idlint.read.versions import is_flyway_style, version_of
from idlint.source.names import pattern

_BOOKKEEPING = (
    r"_*(?:\w*_)?(?:migrations?|(?:schema|db|database)_?(?:versions?|info|meta\w*|history|changes))"
    r"(?:_?(?:history|lock|log|state|meta|table|versions?))?_*|_*(?:versions?|schemas)"
)


def evident_runner(
    project: Project, folder: Path, files: Sequence[Path], surveys: Iterable[Survey]
) -> Runner | None:
    """The runner that the folder itself gives away. `files` may hold down files too."""
    names = {file.name for file in files}
    if "migration.sql" in names:
        is_drizzle = any(file.with_name("snapshot.json").exists() for file in files)
        return (
            Runner.DRIZZLE if is_drizzle and not (folder / "migration_lock.toml").exists() else Runner.PRISMA
        )
    if "up.sql" in names:
        return Runner.DIESEL
    if marker := next((found.marker for found in surveys if found.marker), None):
        return marker
    if (folder / "meta" / "_journal.json").exists():
        return Runner.DRIZZLE
    if (folder.parent.name, folder.name) == ("supabase", "migrations"):
        return Runner.SUPABASE
    if any(map(is_flyway_style, names)):
        return _flyway_or_refinery(project, folder, names)
    # Atlas keeps a sum of other runners' folders too. Its own have no up and down files.
    if (folder / "atlas.sum").exists():
        return Runner.GOLANG_MIGRATE if any(".up." in name for name in names) else Runner.ATLAS
    return None


def likely_runner(project: Project, folder: Path, files: Sequence[Path]) -> Runner:
    """For plainly numbered files, what the nearest build files depend on."""
    # All three want a whole number and an underscore.
    if not all(file.name.partition("_")[0].isdigit() for file in files):
        return Runner.NUMBERED
    for name, text in manifests(project, folder):
        if name.startswith("wrangler") and "d1_databases" in text:
            return Runner.D1
        # A workspace's own manifest lists what any member uses, so only the nearest one counts.
        if name == "Cargo.toml":
            return Runner.SQLX if "sqlx" in text else Runner.NUMBERED
        if name == "go.mod":
            break
    return Runner.GOLANG_MIGRATE if any(".up." in file.name for file in files) else Runner.NUMBERED


def _flyway_or_refinery(project: Project, folder: Path, names: set[str]) -> Runner:
    """A `U` file undoes the `V` of its version in Flyway, and is a migration of its own in refinery."""
    applied = {version_of(name) for name in names if name.startswith("V")}
    undone = {version_of(name) for name in names if name.startswith("U") and is_flyway_style(name)}
    if undone:
        return Runner.FLYWAY if undone <= applied else Runner.REFINERY
    nearest = next((name for name, _ in manifests(project, folder)), None)
    return Runner.REFINERY if nearest == "Cargo.toml" else Runner.FLYWAY


def is_bookkeeping(table: str) -> bool:
    """Whether it is where a runner notes which migrations have run."""
    return pattern(_BOOKKEEPING).fullmatch(table) is not None
