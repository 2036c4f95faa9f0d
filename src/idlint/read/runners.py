"""Which tool applies a folder of migrations."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from idlint.model.layout import Runner
from idlint.read.manifests import manifests
from idlint.read.project import Project
from idlint.read.survey import Survey
from idlint.read.versions import is_flyway_style, number_of

_DEPENDENCIES = (
    ("wrangler", "d1_databases", Runner.D1),
    ("Cargo.toml", "sqlx", Runner.SQLX),
    ("go.mod", "golang-migrate", Runner.GOLANG_MIGRATE),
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
    if (folder / "atlas.sum").exists():
        return Runner.ATLAS
    if (folder.parent.name, folder.name) == ("supabase", "migrations"):
        return Runner.SUPABASE
    if any(map(is_flyway_style, names)):
        return _flyway_or_refinery(project, folder, names)
    return None


def likely_runner(project: Project, folder: Path, files: Sequence[Path]) -> Runner:
    """For plainly numbered files, what the nearest build files depend on."""
    has_up_files = any(".up." in file.name for file in files)
    # Both sqlx and golang-migrate want a whole number and an underscore.
    fits = all(file.name.partition("_")[0].isdigit() for file in files)
    in_rust = False
    for name, text in manifests(project, folder) if fits else ():
        for manifest, dependency, runner in _DEPENDENCIES:
            if name.startswith(manifest) and dependency in text:
                if runner is not Runner.GOLANG_MIGRATE or has_up_files:
                    return runner
        # A workspace's own manifest lists what any member uses, so only the nearest one counts.
        if in_rust := name == "Cargo.toml":
            break
    return Runner.GOLANG_MIGRATE if has_up_files and fits and not in_rust else Runner.NUMBERED


def _flyway_or_refinery(project: Project, folder: Path, names: set[str]) -> Runner:
    """A `U` file undoes the `V` of its version in Flyway, and is a migration of its own in refinery."""
    applied = {number_of(name) for name in names if name.startswith("V")}
    undone = {number_of(name) for name in names if name.startswith("U") and is_flyway_style(name)}
    if undone:
        return Runner.FLYWAY if undone <= applied else Runner.REFINERY
    nearest = next((name for name, _ in manifests(project, folder)), None)
    return Runner.REFINERY if nearest == "Cargo.toml" else Runner.FLYWAY
