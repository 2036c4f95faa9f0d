"""A Django project's apps, as one database."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from idlint.model.engine import Dialect
from idlint.model.layout import Runner
from idlint.read.code.python.database import DatabaseState, take_additions
from idlint.read.code.python.django.migrations import DjangoHistory
from idlint.read.code.python.django.models import DjangoModel, is_abstract, is_model, model_of
from idlint.read.code.python.django.tables import DjangoTables, complete
from idlint.read.code.python.engines import EngineChoice, choose_engine
from idlint.read.code.python.modules import PythonFiles, folder_of, inside
from idlint.read.code.python.program import PythonProgram
from idlint.read.code.python.search import PythonSearch
from idlint.read.code.python.values import Dotted, ExternalName, PyCall, PyClass, PyModule, Value, label
from idlint.read.scripts import SchemaSource
from idlint.source.nearness import shared_parts
from idlint.source.paths import is_foreign

_MODELS = r"(?:^|/)models(?:\.py$|/)"
_SETTINGS = r"(?:^|/)[^/]*settings[^/]*(?:/[^/]+)?\.py$"


def django_schemas(
    search: PythonSearch, marked: list[str], dialect: Dialect | None
) -> Iterator[SchemaSource]:
    """A schema for each `manage.py`. `marked` are the files that plainly declare models."""
    every = PythonFiles(search).paths
    homes = [folder_of(p) for p in search.paths if p.rpartition("/")[2] == "manage.py"] or [""]
    settings = search.having(rb"(?m)^\s*(?:INSTALLED_APPS|DATABASES)\b", b"INSTALLED_APPS", b"DATABASES")
    listed = " ".join(search.project.sources.data(path).decode() for path in settings)
    candidates, own = set(marked), set(search.paths)
    for path in every:
        if named := re.search(_MODELS, path):
            app = path[: named.start()]
            # An app may be called `docs` or `tools`, and a model's file `test_run.py`.
            is_listed = re.search(rf"""["'.]{re.escape(app.rpartition("/")[2])}["'.]""", listed)
            has_signs = any(inside(app, n) in every for n in ("apps.py", "migrations/__init__.py"))
            if has_signs and (path in own or (is_listed and not is_foreign(f"{app}/"))):
                candidates.add(path)

    def home_of(path: str) -> str:
        return max(homes, key=lambda home: (shared_parts(home, path), -len(home)))

    for home in homes:
        paths = sorted(path for path in candidates if home_of(path) == home and "/migrations/" not in path)
        named_so = [p for p in search.paths if re.search(_SETTINGS, p)]
        own_settings = [p for p in dict.fromkeys([*settings, *named_so]) if home_of(p) == home]
        if paths and (source := _Site(search, home, paths, own_settings, dialect).source()):
            yield source


class _Site:
    def __init__(
        self, search: PythonSearch, home: str, paths: list[str], settings: list[str], dialect: Dialect | None
    ) -> None:
        self.search, self.home, self.paths, self.settings = search, home, paths, settings
        self.files = PythonFiles(search)
        self.engine = EngineChoice(dialect) if dialect else choose_engine(self.files, home, settings)
        self.program = PythonProgram(self.files, self.engine.dialect)
        self.program.on_call = self._on_call
        self._apps: dict[str, tuple[str, str]] = {}

    def source(self) -> SchemaSource | None:
        apps = {self._app_folder(path) for path in self.paths}
        migrations = [
            p for p in self.files.paths if any(folder_of(p) == inside(a, "migrations") for a in apps)
        ]
        if not any(map(self.search.holds, (*self.paths, *migrations))):
            return None
        self._load()
        names = [self.search.shown(path) for path in self.paths]
        database = DatabaseState(Runner.DJANGO, self.engine.dialect, names)
        models = self._models(database)
        if not models and not self.files.unread:
            return None
        raw = DatabaseState(Runner.DJANGO, self.engine.dialect, names, unchecked=database.unchecked)
        tables = DjangoTables(
            self.program, database, list(models), self._setting("AUTH_USER_MODEL") or "auth.User"
        )
        history = DjangoHistory(self.program, raw, tables)
        for folder in sorted(apps):
            app = self._app(folder)[0]
            paths = [p for p in migrations if folder_of(p) == inside(folder, "migrations")]
            history.read(app, paths, wants_fields=any(m.strangers for m in models if m.app == app))
        for model in models:
            _take_inherited(model, history)
            complete(model, models[model])
        for model in (model for model in models if not model.is_proxy):
            with self.program.following(model.location), database.following(model.location):
                tables.add(model, models[model])
        _take_raw_sql(database, raw)
        has_manager = inside(self.home, "manage.py") in self.files.paths and self.home
        path = self.search.shown(self.home) if has_manager else self.search.shown_together(self.paths)
        return database.finished(path, self.files, self.engine)

    def _load(self) -> None:
        wanted = re.findall(
            r"""SETTINGS_MODULE["'],\s*["']([\w.]+)""", self.files.text(inside(self.home, "manage.py"))
        )
        module: Value = (
            self.program.imported(wanted[0], self.files.module(inside(self.home, "manage")))
            if wanted
            else None
        )
        module = module or (self.settings and self.files.at(self.settings[0]))
        if isinstance(module, PyModule):
            self.program.aliases[Dotted(Dotted(ExternalName("django"), "conf"), "settings")] = module
        for path in self.paths:
            self.program.load(self.files.at(path))

    def _on_call(self, made: PyCall) -> Value:
        if label(made) == "add_to_class" and len(made.args) == 2 and isinstance(made.args[0], str):
            self.program.store(made.callee.owner, *made.args)
        elif label(made) == "contribute_to_class" and len(made.args) == 2 and isinstance(made.args[1], str):
            self.program.store(made.args[0], made.args[1], made.callee.owner)
        return made

    def _models(self, database: DatabaseState) -> dict[DjangoModel, str]:
        """Each with the kind of its automatic id."""
        found: dict[DjangoModel, str] = {}
        for made in list(self.program.classes):
            path = self.files.path_of(made.scope.module)
            if is_model(made) and not is_abstract(made):
                with self.program.following(made.location), database.following(made.location):
                    app, automatic = self._app(self._app_folder(path))
                    found[model_of(self.program, made, app)] = automatic
        return found

    def _app_folder(self, path: str) -> str:
        named = re.search(_MODELS, path)
        folder = nearest = path[: named.start()] if named else folder_of(path)
        while folder:
            if any(
                inside(folder, name) in self.files.paths for name in ("apps.py", "migrations/__init__.py")
            ):
                return folder
            folder = folder_of(folder)
        return nearest

    def _app(self, folder: str) -> tuple[str, str]:
        """An app's label, and the kind of its automatic ids."""
        if folder not in self._apps:
            scope = self.program.load(self.files.at(inside(folder, "apps.py")))
            configs = [each for each in scope.names.values() if isinstance(each, PyClass)]
            app, automatic = (
                next((c.get(name) for c in configs if isinstance(c.get(name), str)), "")
                for name in ("label", "default_auto_field")
            )
            automatic = automatic or self._setting("DEFAULT_AUTO_FIELD") or self._first_automatic(folder)
            app = app or (folder or self.files.project.root.name).rpartition("/")[2]
            self._apps[folder] = app, automatic.rpartition(".")[2]
        return self._apps[folder]

    def _first_automatic(self, folder: str) -> str:
        """The default differs between Django's versions, and a migration shows which one applied."""
        first = (p for p in self.files.paths if p.startswith(inside(folder, "migrations/0001")))
        return (
            "BigAutoField" if any("BigAutoField" in self.files.text(path) for path in first) else "AutoField"
        )

    @cached_property
    def _settings_text(self) -> str:
        return "\n".join(map(self.files.text, self.settings))

    def _setting(self, name: str) -> str:
        return next(
            iter(re.findall(rf"""(?m)^\s*{name}\b[^=\n]*=\s*["']([\w.]+)["']""", self._settings_text)), ""
        )


def _take_inherited(model: DjangoModel, history: DjangoHistory) -> None:
    if model.strangers and model.key in history.fields:
        inherited = {
            name: replace(f, location=model.location) for name, f in history.fields[model.key].items()
        }
        model.fields = inherited | model.fields
    elif model.strangers:
        reason = f"{model.strangers[0]} may bring more fields, and no migration shows them"
        model.doubts[model.location] = reason


def _take_raw_sql(database: DatabaseState, raw: DatabaseState) -> None:
    for name, table in raw.named.items():
        if name in database.named:
            for key, column in take_additions(database.named[name], table):
                reason = f"this SQL indexes {column}, and the model of {name} has no such column"
                database.named[name].doubts.setdefault(key.location, reason)
        elif not table.is_partial:
            database.named[name] = table
    database.objects, database.doubts = raw.objects, raw.doubts
