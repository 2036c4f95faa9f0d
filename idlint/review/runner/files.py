"""The files that say how a project's migrations are run: its configuration, and its programs."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from idlint.model.layout import Runner
from idlint.model.location import Location
from idlint.model.schema import Schema
from idlint.read.manifests import MANIFEST
from idlint.read.project import Project
from idlint.source.languages import language_of
from idlint.source.names import pattern
from idlint.source.nearness import nearness
from idlint.source.paths import may_run_migrations
from idlint.source.tree import File

_CONFIGURATION = (
    rf"{MANIFEST}|wrangler\.(?:toml|jsonc?)|drizzle.*\.config\.\w+|atlas\.hcl|Makefile|[jJ]ustfile"
    r"|(?:docker-)?compose\.ya?ml|\.env(?:\.(?:example|sample|template|production))?|\.envrc|Dockerfile"
    r"|(?:Taskfile|dbconfig|config)\.(?:ya?ml|toml)|flyway.*\.(?:conf|toml)|ormconfig\.json"
    r"|application.*\.(?:ya?ml|properties)|.*(?:migrat|entrypoint).*\.sh"
)


class RunnerFiles:
    """The configuration and the programs that may run one schema's migrations."""

    def __init__(self, project: Project, schema: Schema) -> None:
        self.project, self.schema = project, schema
        is_placed = schema.layout.files and schema.layout.runner is not Runner.STDIN
        #: The folder of its files, from the project's root.
        self.folder = Path(schema.layout.files[0]).parent if is_placed else Path()
        self._holders: dict[tuple[str, str], list[File]] = {}

    @cached_property
    def configuration(self) -> dict[str, str]:
        """Each configuration file's text by its name, nearest first, with its comment lines left empty."""
        names = (n for n in self.project.files() if pattern(_CONFIGURATION).fullmatch(n.rpartition("/")[2]))
        own = sorted(filter(self._is_own, names), key=self.nearness, reverse=True)
        return {name: re.sub(r"(?m)^[ \t]*(?:#|//).*", "", self.read(name)) for name in own}

    def read(self, name: str) -> str:
        return self.project.read_hints(self.project.path(name))

    def configured(self, wanted: str, *, above: bool = False) -> Iterator[tuple[re.Match[str], Location]]:
        """The matches in the configuration; with `above`, only in the folders that hold the schema."""
        for name, text in self.configuration.items():
            if not above or self.folder.is_relative_to(Path(name).parent):
                for match in re.finditer(wanted, text):
                    # No excerpt: the line may hold a password.
                    yield match, Location(name, text.count("\n", 0, match.start()) + 1)

    def depends_on(self, wanted: str) -> Location | None:
        """The nearest line of a manifest above the schema that has a match."""
        places = (place for _, place in self.configured(wanted, above=True))
        return next((place for place in places if re.fullmatch(MANIFEST, Path(place.path).name)), None)

    def programs(self, family: str, word: str) -> list[File]:
        """The programs that have a word, in any case. An empty `family` means any language."""
        if (family, word) not in self._holders:
            sources, wanted = self.project.sources, word.lower().encode()
            paths = (path for path, own in self._programs.items() if family in ("", own))
            self._holders[family, word] = [
                sources.file(p) for p in paths if wanted in sources.data(p).lower()
            ]
        return self._holders[family, word]

    def written(self, family: str, word: str, wanted: str) -> Iterator[tuple[re.Match[str], File]]:
        """The matches in the programs that have a word, but for those in comments and in Rust's tests."""
        for file in self.programs(family, word):
            for match in re.finditer(wanted, file.text):
                if file.at(match.start()) is not file.root and not file.is_comment(match.start()):
                    yield match, file

    def nearness(self, name: str) -> int:
        """How many folders a file shares with the schema."""
        return nearness(name, self.folder.as_posix())

    @cached_property
    def _programs(self) -> dict[str, str]:
        """Each program's family, by path. It adds the scripts that migrate, which `Sources` leaves out."""
        names = [path for paths in self.project.sources.paths.values() for path in paths]
        scripts = (name for name in self.project.files() if "migrat" in name.lower())
        names += (n for n in scripts if self._is_own(n) and not re.match(r"[vV]?\d", n.rpartition("/")[2]))
        languages = {name: language_of(name) for name in names}
        return {name: found.family for name, found in languages.items() if found and found.grammar}

    def _is_own(self, name: str) -> bool:
        return may_run_migrations("/".join(name.split("/")[self.nearness(name) :]))
