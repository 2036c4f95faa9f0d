"""An application's databases: one for each history of Alembic's, and one for any other metadata."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from idlint.model.engine import Dialect
from idlint.model.layout import Runner
from idlint.model.location import Location
from idlint.read.code.python.database import DatabaseState
from idlint.read.code.python.engines import EngineChoice, choose_engine
from idlint.read.code.python.modules import PythonFiles, folder_of, inside
from idlint.read.code.python.program import PythonProgram
from idlint.read.code.python.search import PythonSearch
from idlint.read.code.python.sqlalchemy.models import MetaDataState, SqlalchemyModels
from idlint.read.code.python.sqlalchemy.operations import AlembicOperations
from idlint.read.code.python.sqlalchemy.revisions import apply_revisions, join_models, revision_folders
from idlint.read.code.python.sqlalchemy.tables import settle_types
from idlint.read.scripts import SchemaSource
from idlint.source.nearness import shared_parts
from idlint.source.paths import is_foreign, is_own_code

_DECLARES = (
    rb"__tablename__\s*[=:(]|\bmapped_column\(|\btable\s*=\s*True|\bdb\.Model\b|\bMapped\["
    rb"|\bColumn\((?s:.{0,200}?)(?:primary_key|ForeignKey|nullable)|\bTable\((?s:.{0,300}?)\bColumn\(|(?m:^(?:\w+\.)?Index\()"
)
_SIGNS = (
    b"Column(",
    b"mapped_column",
    b"table=True",
    b"table = True",
    b"__tablename__",
    b"Mapped[",
    b"Index(",
)
_PACKAGING = ("pyproject.toml", "setup.py", "requirements.txt")
_CONFIGURATION = r"(?:^|/)(?:alembic\.ini|\.env(?:\.\w+)?)$"


def sqlalchemy_schemas(search: PythonSearch, dialect: Dialect | None) -> Iterator[SchemaSource]:
    files = PythonFiles(search)
    # A revision's name may end in `_test`, so only its folder counts.
    own = search.paths if search.is_aside else [p for p in files.paths if is_own_code(f"{folder_of(p)}/")]
    histories = revision_folders(files, own)
    revisions = {path for paths in histories.values() for path in paths}
    marked = {path for path in search.having(_DECLARES, *_SIGNS) if path not in revisions}
    # A model's file may be called `test_run.py` or `seed.py`, or only extend another model.
    folders = {folder_of(path) for path in marked if re.search(r"(?:^|/)models?/", path)}
    marked |= {
        path for path in files.paths if folder_of(path) in folders and "pytest" not in files.text(path)
    }
    if not (marked or histories):
        return
    settings = search.having(rb"sqlite|postgres|mysql|mariadb", b"://", b"+psycopg", b"+asyncpg", b"+pymysql")
    settings += [p for p in search.project.files() if re.search(_CONFIGURATION, p) and not is_foreign(p)]
    reading = _Reading(search, sorted(marked), histories, settings, dialect)
    yield from reading.sources()


class _Reading:
    def __init__(
        self,
        search: PythonSearch,
        paths: list[str],
        histories: dict[str, list[str]],
        settings: list[str],
        dialect: Dialect | None,
    ) -> None:
        self.search, self.paths, self.histories, self.settings, self.dialect = (
            search,
            paths,
            histories,
            settings,
            dialect,
        )
        self._packages = sorted(
            {folder_of(p) for p in search.project.files() if p.rpartition("/")[2] in _PACKAGING}
        )

    def sources(self) -> Iterator[SchemaSource]:
        """Each database is read for its own engine, since code may branch on that."""
        files, by_engine = PythonFiles(self.search), {}
        homes = {self._home(path) for path in (*self.paths, *self.histories)}
        for home in sorted(homes):
            near = [path for path in self.settings if self._home(path) == home] or self.settings
            by_engine[home] = EngineChoice(self.dialect) if self.dialect else choose_engine(files, home, near)
        for engine in dict.fromkeys(by_engine.values()):
            wanted = {home for home in homes if by_engine[home] == engine}
            found, needed = self._read(engine, wanted)
            if engine.is_guess and needed and needed is not engine.dialect:
                found, _ = self._read(EngineChoice(needed, is_guess=True), wanted)
            yield from found

    def _home(self, path: str) -> str:
        return max((p for p in self._packages if path.startswith(inside(p, ""))), key=len, default="")

    def _read(self, engine: EngineChoice, homes: set[str]) -> tuple[list[SchemaSource], Dialect | None]:
        files = PythonFiles(self.search)
        program = PythonProgram(files, engine.dialect)
        models = SqlalchemyModels(program)
        program.on_call = models.note
        for path in self.paths:
            if self._home(path) in homes:
                program.load(files.at(path))
        models.read()
        states = [s for s in models.metadata.values() if s.database.named or s.database.unchecked]
        hidden = list(self._never_reached(program, models))
        databases: list[tuple[str, DatabaseState, list[str]]] = []
        for folder, paths in self.histories.items():
            if self._home(folder) in homes:
                databases.append((self.search.shown(folder), *self._history(models, states, folder, paths)))
        self._doubt_those_made_elsewhere(models, states)
        for state in states:
            paths = _files_of(state.database, files.prefix)
            if any(self._home(path) in homes for path in paths):
                databases.append((self.search.shown_together(paths), state.database, paths))
        if not databases and (hidden or files.unread):
            paths = [place.path.removeprefix(files.prefix) for place in hidden] or list(files.unread)
            databases.append(
                (
                    self.search.shown_together(paths),
                    DatabaseState(Runner.SQLALCHEMY, engine.dialect, []),
                    paths,
                )
            )
        for place in hidden:
            nearest = max(
                databases, key=lambda each: shared_parts(each[2][0], place.path.removeprefix(files.prefix))
            )[1]
            if nearest.runner is not Runner.ALEMBIC:
                nearest.report(place, "this table is declared inside a function, which is not followed")
        found = []
        for path, database, paths in databases:
            places = (
                column.location for table in database.named.values() for column in table.columns.values()
            )
            if any(map(self.search.holds, {*paths, *(place.path for place in places)})):
                database.files = [self.search.shown(each) for each in dict.fromkeys(paths)]
                settle_types(database)
                found.append(database.finished(path, files, engine))
        return _told_apart(found), models.types.needed

    def _history(
        self, models: SqlalchemyModels, states: list[MetaDataState], folder: str, paths: list[str]
    ) -> tuple[DatabaseState, list[str]]:
        """The database of some revisions, and its files. The metadata that describes it leaves `states`."""
        files = models.program.files
        words = set(re.findall(r"\w+", " ".join(map(files.text, paths))))

        def share(state: MetaDataState) -> float:
            tables = state.database.named.values()
            return sum(table.bare_name in words for table in tables) / max(1, len(tables))

        def distance(state: MetaDataState, other: str) -> int:
            return -max(shared_parts(other, path) for path in _files_of(state.database, files.prefix))

        own = [
            s for s in states if all(distance(s, folder) <= distance(s, other) for other in self.histories)
        ]
        best = max(own, key=lambda state: share(state) * len(state.database.named), default=None)
        is_sole = len(own) == len(self.histories) == 1
        own = [state for state in own if share(state) >= 0.5 or (state is best and (share(state) or is_sole))]
        database = DatabaseState(Runner.ALEMBIC, models.program.dialect, [])
        apply_revisions(
            AlembicOperations(models, database, best.convention if best in own and best else None), paths
        )
        every, home = list(paths), self._home(folder)
        stamping = self.search.having(rb"\bstamp\w*\(", b"create_all")
        for state in own:
            states.remove(state)
            join_models(database, state.database, is_stamped=any(self._home(p) == home for p in stamping))
            database.unchecked += state.database.unchecked
            every += _files_of(state.database, files.prefix)
        for table in (table for table in database.named.values() if table.is_partial):
            table.doubts = {
                table.location: f"{table.name} is changed here, and no revision or model creates it"
            }
        return database, every

    def _doubt_those_made_elsewhere(self, models: SqlalchemyModels, states: list[MetaDataState]) -> None:
        """Models that are never created, beside others that are, map another program's database."""
        program = models.program
        created: list[MetaDataState] = []
        for path in self.search.having(rb"\.create_all\b", b"create_all") if len(states) > 1 else ():
            scope = program.load(module := program.files.at(path))
            for node in ast.walk(module.tree or ast.Pass()):
                if isinstance(node, ast.Attribute) and node.attr == "create_all":
                    with program.following(module.locate(node)):
                        created.append(models.state_of(program.value(node.value, scope)))
        if created and set(created) <= set(states):
            keys = {key[0] for key, state in models.metadata.items() if state in created}
            for (owner, _), state in models.metadata.items():
                if owner not in keys and (table := next(iter(state.database.named.values()), None)):
                    reason = (
                        "the application does not create these tables, so they may have more than it declares"
                    )
                    state.database.doubts[table.location] = reason

    def _never_reached(self, program: PythonProgram, models: SqlalchemyModels) -> Iterator[Location]:
        reached = {(made.location.path, made.location.line) for made in (*program.classes, *models.builders)}
        for module in map(program.files.at, self.paths):
            functions = (
                n
                for n in ast.walk(module.tree or ast.Pass())
                if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)
            )
            for node in {inner: None for function in functions for inner in ast.walk(function)}:
                if isinstance(node, ast.ClassDef | ast.Call) and _declares_table(node):
                    place = module.locate(node)
                    yield from [place] if (place.path, place.line) not in reached else ()


def _declares_table(node: ast.ClassDef | ast.Call) -> bool:
    if isinstance(node, ast.ClassDef):
        return any(
            isinstance(n, ast.Name) and n.id == "__tablename__"
            for s in node.body
            for n in ast.iter_child_nodes(s)
        )
    name = vars(node.func).get("id") or vars(node.func).get("attr")
    has_columns = any(
        isinstance(a, ast.Call) and ast.unparse(a.func).endswith("Column") for a in node.args[2:]
    )
    return name == "Table" and has_columns and isinstance(node.args[0], ast.Constant)


def _files_of(database: DatabaseState, prefix: str) -> list[str]:
    places = [
        *(table.location for table in database.named.values()),
        *(u.location for u in database.unchecked),
    ]
    return sorted({place.path.removeprefix(prefix) for place in places})


def _told_apart(sources: list[SchemaSource]) -> list[SchemaSource]:
    """Several databases in the same files are numbered, from the second."""
    seen: Counter[str] = Counter()
    found = []
    for source in sources:
        seen[source.path] += 1
        found.append(
            replace(source, path=f"{source.path}#{seen[source.path]}") if seen[source.path] > 1 else source
        )
    return found
