"""`init`: write what was inferred into a settings file, for the user to review."""

from dataclasses import dataclass, replace
from pathlib import Path

from idlint.config.settings import SETTINGS_FILE
from idlint.errors import IdlintError
from idlint.pipeline.analysis import analyse
from idlint.pipeline.options import Options
from idlint.report.settings import draft


@dataclass(frozen=True, slots=True)
class Written:
    path: Path
    schemas: int
    tables: int


def run(options: Options) -> Written:
    analysis = analyse(replace(options, review=False))
    if analysis.settings.path:
        raise IdlintError(f"{analysis.settings.path} holds settings already; edit it, or remove them first.")
    analysis.require_schema()
    path = analysis.project.root / SETTINGS_FILE
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(draft(analysis.schemas, analysis.profiles, list_paths=bool(options.paths)))
    except OSError as error:
        raise IdlintError(f"cannot write {path}: {error.strerror}.") from None
    return Written(path, len(analysis.schemas), sum(len(schema.tables) for schema in analysis.schemas))
