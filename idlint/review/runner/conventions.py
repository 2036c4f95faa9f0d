"""What each migration tool expects of a file."""

from collections import defaultdict
from dataclasses import dataclass

from idlint.model.layout import Runner


@dataclass(frozen=True, slots=True)
class Conventions:
    #: The line that opens the up section, and the same where the runner must not start a transaction.
    up: str = ""
    up_unwrapped: str = ""
    #: The same for a down section in the same file.
    down: str = ""
    down_unwrapped: str = ""
    #: Lines around statements that must reach the engine in one piece, and so on one connection.
    begin: str = ""
    end: str = ""
    #: The line between two statements.
    separator: str = ""
    #: What is left to do once the file is there.
    afterwards: str = ""


#: The other runners take plain SQL. golang-migrate's only way out of a transaction is in the database's URL.
CONVENTIONS: dict[Runner, Conventions] = defaultdict(Conventions)
CONVENTIONS |= {
    Runner.NUMBERED: Conventions(afterwards="If the application lists its migrations in code, add this one."),
    Runner.SQLX: Conventions(up_unwrapped="-- no-transaction"),
    Runner.GOOSE: Conventions(
        up="-- +goose Up",
        up_unwrapped="-- +goose NO TRANSACTION\n-- +goose Up",
        down="-- +goose Down",
        down_unwrapped="-- +goose Down",
        begin="-- +goose StatementBegin",
        end="-- +goose StatementEnd",
    ),
    Runner.DBMATE: Conventions(
        up="-- migrate:up",
        up_unwrapped="-- migrate:up transaction:false",
        down="-- migrate:down",
        down_unwrapped="-- migrate:down transaction:false",
    ),
    Runner.SQL_MIGRATE: Conventions(
        up="-- +migrate Up",
        up_unwrapped="-- +migrate Up notransaction",
        down="-- +migrate Down",
        down_unwrapped="-- +migrate Down notransaction",
        begin="-- +migrate StatementBegin",
        end="-- +migrate StatementEnd",
    ),
    Runner.DRIZZLE: Conventions(separator="--> statement-breakpoint"),
    Runner.ATLAS: Conventions(up_unwrapped="-- atlas:txmode none\n"),
}
