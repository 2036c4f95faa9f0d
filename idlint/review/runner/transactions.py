"""Whether a runner starts a transaction for a file."""

import re
from functools import cached_property
from pathlib import PurePosixPath

from idlint.model.history import Revision
from idlint.model.layout import Runner
from idlint.model.schema import Schema
from idlint.review.runner.conventions import CONVENTIONS
from idlint.review.runner.files import RunnerFiles
from idlint.sql.opening import opening

#: What in a file's own text keeps it out of a transaction, as each runner reads that.
_OPT_OUTS = {
    Runner.GOOSE: r"(?im)^--\s*\+goose\s+NO TRANSACTION\s*$",
    Runner.DBMATE: r"(?m)^--\s*migrate:up\b.*\stransaction:false\b",
    Runner.SQL_MIGRATE: r"(?m)^-- \+migrate Up\b.*\snotransaction\b",
    Runner.SQLX: r"\A-- no-transaction",
    Runner.ATLAS: r"\A(?:(?:--|#).*\n)*?-- atlas:txmode none\b.*\n(?:(?:--|#).*\n)*\n",
    Runner.TYPEORM: r"\btransaction\s*(?::[^=\n]*)?=\s*false",
}
#: What in the project keeps every file out of one: the language, a word to look for, and the setting.
_PROJECT_OPT_OUTS = {
    Runner.GOLANG_MIGRATE: ("go", "wrap", r"x-no-tx-wrap=(?:true|1)|NoTxWrap\s*[:=]\s*true"),
    Runner.ATLAS: ("go", "atlas", r"--tx-mode[ =]none|(?:tx_mode\s*=|TxMode:)\s*\"?none"),
    Runner.FLYWAY: ("jvm", "flyway", r"(?i)execute[-_]?in[-_]?transaction\W{1,4}false"),
    Runner.TYPEORM: (
        "javascript",
        "transaction",
        r"(?i)(?:transaction(?:Mode)?|migration:run.* -t)\W{1,4}none\b",
    ),
}
_MIXED = ("jvm", "flyway", r"(?i)(?<![a-z])(?:set)?mixed\W{1,4}true")


class Transactions:
    """Which files a known runner wraps in a transaction."""

    def __init__(self, files: RunnerFiles) -> None:
        self._files, self._runner = files, files.schema.layout.runner

    def wraps(self, revision: Revision[Schema], text: str) -> bool | None:
        runner = self._runner
        if runner in _OPT_OUTS and re.search(_OPT_OUTS[runner], text):
            return None if self._obeys_marker is None else not self._obeys_marker
        if runner is Runner.PRISMA:
            # On PostgreSQL it depends on Prisma's version.
            return False if self._files.schema.engine.is_embedded else None
        if runner is Runner.DIESEL:
            metadata = PurePosixPath(revision.path).with_name("metadata.toml")
            return self._flag(str(metadata), "run_in_transaction") is not False
        if runner is Runner.FLYWAY:
            return self._in_flyway(revision)
        if runner is Runner.GOLANG_MIGRATE:
            return self._in_golang_migrate(revision)
        return not self._is_opted_out

    @property
    def marker(self) -> str | None:
        """The line that opts a file out."""
        line = CONVENTIONS[self._runner].up_unwrapped.partition("\n")[0]
        return line if line and self._obeys_marker else None

    def may_mix(self, revision: Revision[Schema]) -> bool:
        """Whether Flyway takes a file in which only some statements can run in a transaction."""
        return self._told_flyway(revision) is not None or self._is_mixed

    @cached_property
    def _is_mixed(self) -> bool:
        return self._is_set(*_MIXED)

    def _told_flyway(self, revision: Revision[Schema]) -> bool | None:
        own = self._flag(f"{revision.path}.conf", "executeInTransaction")
        return False if own is None and self._is_opted_out else own

    def _in_flyway(self, revision: Revision[Schema]) -> bool | None:
        if (told := self._told_flyway(revision)) is not None:
            return told
        if not self._files.schema.engine.is_embedded:
            return None
        return not any(opening(statement.text).pragma == "foreign_keys" for statement in revision.up)

    def _in_golang_migrate(self, revision: Revision[Schema]) -> bool | None:
        if not self._files.schema.engine.is_embedded:
            return None
        if self._is_opted_out:
            return False
        # The URL may be kept outside the project. An earlier file with a BEGIN of its own suggests as much.
        names = self._files.schema.layout.files
        earlier = names[: names.index(revision.path)] if revision.path in names else ()
        return None if self._opening_their_own.intersection(earlier) else True

    @cached_property
    def _opening_their_own(self) -> set[str]:
        control = r"(?im)^\s*(BEGIN|COMMIT|END TRANSACTION)(?:\s+(?:TRANSACTION|IMMEDIATE|EXCLUSIVE))*\s*;"
        first = {name: re.search(control, self._files.read(name)) for name in self._files.schema.layout.files}
        return {name for name, match in first.items() if match and match[1].upper() == "BEGIN"}

    @cached_property
    def _obeys_marker(self) -> bool | None:
        """Whether the runner heeds a file that opts out of its transaction. On SQLite, sqlx does from 0.9."""
        if self._runner is not Runner.SQLX or not self._files.schema.engine.is_embedded:
            return True
        wanted = r"""(?m)(?:^sqlx\s*=\s*(?:\{[^{}]*?)?|\.sqlx\][^\[]*?)"[\^=~]?(\d+)\.(\d+)"""
        versions = ((int(match[1]), int(match[2])) for match, _ in self._files.configured(wanted, above=True))
        return next((version >= (0, 9) for version in versions), None)

    @cached_property
    def _is_opted_out(self) -> bool:
        return self._runner in _PROJECT_OPT_OUTS and self._is_set(*_PROJECT_OPT_OUTS[self._runner])

    def _is_set(self, family: str, word: str, setting: str) -> bool:
        return any(self._files.configured(setting)) or any(self._files.written(family, word, setting))

    def _flag(self, name: str, key: str) -> bool | None:
        """The value that a file beside a migration gives a key."""
        match = re.search(rf"(?m)^\s*{key}\s*=\s*(true|false)", self._files.read(name))
        return match[1] == "true" if match else None
