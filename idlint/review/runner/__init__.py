"""How a project's runner applies a migration: its transaction, its foreign keys, and what it rejects."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from idlint.config.settings import Settings
from idlint.model.history import MigrationStatement, Revision
from idlint.model.layout import TITLES, Runner
from idlint.model.location import Cause, Unchecked
from idlint.model.review import Host, RunnerSetup
from idlint.model.schema import Schema
from idlint.read.project import Project
from idlint.review.runner import calls, refusals
from idlint.review.runner.conventions import CONVENTIONS
from idlint.review.runner.drivers import (
    BETTER_SQLITE3,
    D1,
    LIBSQL_CLIENT,
    UNKNOWN,
    Driver,
    drivers_of,
    host_of,
)
from idlint.review.runner.files import RunnerFiles
from idlint.review.runner.keys import KeyEvidence, KeySetting, by_default
from idlint.review.runner.transactions import Transactions
from idlint.source.grammar import Syntax
from idlint.source.tree import Node
from idlint.sql.opening import opening


class ProjectRunner:
    """The runner of one schema's migrations. It reads nothing until it is asked about one."""

    def __init__(self, project: Project, schema: Schema, settings: Settings) -> None:
        self._files, self._schema = RunnerFiles(project, schema), schema
        self._runner, self._scopes = schema.layout.runner, settings.scopes(schema)[::-1]
        self._transactions = Transactions(self._files)
        self._evidence: dict[str, KeyEvidence] = {}
        self._drivers: dict[str, list[Driver]] = {}
        self._keys: dict[tuple[Node, ...], KeySetting] = {}

    def setup(self, revision: Revision[Schema]) -> RunnerSetup:
        text = self._files.read(revision.path)
        is_known = self._runner in TITLES
        setup = RunnerSetup(
            revision.up,
            TITLES.get(self._runner, ""),
            self._transactions.wraps(revision, text) if is_known else None,
            no_transaction_marker=self._transactions.marker,
        )
        if self._schema.engine.is_embedded:
            places = self._library_calls if is_known else calls.own_loop(self._files, revision)
            setup = self._on_sqlite(setup, places)
        else:
            setup = self._declared_transaction(setup)
        is_whole = bool(text) or not revision.up
        if is_whole and not any(problem.cause is Cause.LIMIT for problem in revision.problems):
            setup = replace(setup, refusal=next(self._refusals(revision, text, setup), None))
        return setup

    def _on_sqlite(self, setup: RunnerSetup, places: list[Node]) -> RunnerSetup:
        family = places[0].file.family if places else ""
        drivers = self._drivers_in(family)
        titles = {driver.title for driver in drivers}
        if titles == {D1.title}:
            # Each request is a transaction, whoever sends it. Prisma's own command would start none.
            wraps = None if self._runner is Runner.PRISMA else True
            setup = replace(setup, statements=self._sent_to_d1(setup), title="D1", in_transaction=wraps)
        elif not setup.title:
            setup = replace(setup, in_transaction=self._in_own_loop(setup, places, family))
        setup = self._declared_transaction(setup)
        keys = self._key_setting(setup, places, family)
        return replace(
            setup,
            foreign_keys=keys.is_on,
            keys_reason=keys.reason,
            keys_location=keys.location,
            takes_quoted_strings=any(driver.takes_quoted_strings for driver in drivers),
            host=self._host,
            may_be_fork=self._host is Host.LIBSQL
            or not titles.isdisjoint({UNKNOWN.title, LIBSQL_CLIENT.title}),
            can_leave_transaction=titles.isdisjoint({D1.title, LIBSQL_CLIENT.title}),
        )

    def _declared_transaction(self, setup: RunnerSetup) -> RunnerSetup:
        declared = (scope.transaction for scope in self._scopes if scope.transaction is not None)
        return replace(setup, in_transaction=next(declared, setup.in_transaction))

    def _key_setting(self, setup: RunnerSetup, places: list[Node], family: str) -> KeySetting:
        if scope := next((scope for scope in self._scopes if scope.foreign_keys is not None), None):
            return KeySetting(scope.foreign_keys, "the setting `foreign-keys` says so", scope.location)
        runner, drivers = self._runner, self._drivers_in(family)
        titles = {driver.title for driver in drivers}
        if runner is Runner.TYPEORM and self._files.depends_on(r'"typeorm"\s*:\s*"\D?0\.(?:[12]\.|3\.1?\d")'):
            return KeySetting(None, "not every version of TypeORM turns them off")
        if runner is Runner.TYPEORM and not setup.in_transaction:
            return KeySetting(True, "TypeORM turns them off only for its own transaction")
        if setup.in_transaction and (
            runner in (Runner.ATLAS, Runner.TYPEORM) or titles == {LIBSQL_CLIENT.title}
        ):
            who = drivers[0].title if runner is Runner.DRIZZLE else setup.title
            return KeySetting(False, f"{who} turns them off before its transaction", drivers[0].location)
        if runner is Runner.PRISMA or not titles.isdisjoint({D1.title, LIBSQL_CLIENT.title}):
            return by_default(drivers)
        if tuple(places) not in self._keys:
            self._keys[tuple(places)] = self._evidence_in(family).at(places)
        return self._keys[tuple(places)]

    def _in_own_loop(self, setup: RunnerSetup, places: list[Node], family: str) -> bool | None:
        if any("rusqlite_migration" in place.file.text for place in places):
            return True
        found = calls.wraps(places)
        if found is None and places and not any(place.within(Syntax.FUNCTION) for place in places):
            found = calls.wraps(
                use for place in places for use in self._evidence_in(family).trails.uses(place)
            )
        control = (s for s in setup.statements if opening(s.text).controls_transaction)
        # A file with a BEGIN of its own suggests that the loop makes an exception which was not seen.
        return None if found and any(control) else found

    def _sent_to_d1(self, setup: RunnerSetup) -> tuple[MigrationStatement, ...]:
        if self._runner is Runner.DRIZZLE and self._is_over_http:
            # Each piece is a request of its own, and this pragma ends with its request.
            return tuple(s for s in setup.statements if opening(s.text).pragma != "defer_foreign_keys")
        # Wrangler takes these out, as it finds them in a dump.
        is_dump = any(statement.text == "BEGIN TRANSACTION" for statement in setup.statements)
        return tuple(
            s for s in setup.statements if not (is_dump and s.text in ("BEGIN TRANSACTION", "COMMIT"))
        )

    def _refusals(self, revision: Revision[Schema], text: str, setup: RunnerSetup) -> Iterator[Unchecked]:
        runner, marks, up = self._runner, CONVENTIONS[self._runner], setup.statements
        names = self._schema.layout.files
        if marks.up and revision.path in names[1:]:
            earlier = self._files.read(names[names.index(revision.path) - 1])
            for marker in (marks.up, marks.down) if runner is Runner.DBMATE else (marks.up,):
                yield from refusals.missing_marker(revision.path, text, earlier, setup.title, marker)
        if marks.begin:
            yield from refusals.cut_at_semicolons(text, up, setup.title, marks)
        if not self._schema.engine.is_embedded:
            return
        if setup.title == "D1" and runner is not Runner.PRISMA:
            yield from refusals.forbidden_on_d1(up)
        if runner is Runner.FLYWAY and any(found := list(refusals.mixed_in_flyway(up))):
            yield from () if self._transactions.may_mix(revision) else found
        titles = {driver.title for driver in self._drivers_in("")} if runner is Runner.DRIZZLE else set()
        if titles and titles <= {BETTER_SQLITE3.title, LIBSQL_CLIENT.title}:
            yield from refusals.drizzle_pieces(revision.path, text, up, min(titles), marks)
        if titles == {LIBSQL_CLIENT.title}:
            yield from refusals.leaves_transaction(up, LIBSQL_CLIENT.title)

    @cached_property
    def _host(self) -> Host:
        return host_of(self._files)

    @cached_property
    def _is_over_http(self) -> bool:
        """drizzle-kit sends the migrations to D1, and wrangler is not pointed at them."""
        return any(self._files.configured("d1-http")) and not any(self._files.configured("migrations_dir"))

    @cached_property
    def _library_calls(self) -> list[Node]:
        library = calls.LIBRARIES.get(self._runner)
        return calls.library_calls(self._files, library) if library else []

    def _drivers_in(self, family: str) -> list[Driver]:
        if family not in self._drivers:
            self._drivers[family] = drivers_of(self._files, self._host, family)
        return self._drivers[family]

    def _evidence_in(self, family: str) -> KeyEvidence:
        if family not in self._evidence:
            library = calls.LIBRARIES.get(self._runner)
            searched = library.family if library else family
            self._evidence[family] = KeyEvidence(self._files, searched, self._drivers_in(family))
        return self._evidence[family]
