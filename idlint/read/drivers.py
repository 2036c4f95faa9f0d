"""The libraries through which applications reach each engine, as their code and build files name them."""

from idlint.model.engine import Dialect
from idlint.source.names import pattern

#: Python has SQLite's built in.
PYTHON_DRIVERS = {
    Dialect.POSTGRES: r"psycopg|asyncpg|pg8000",
    Dialect.MYSQL: r"mysqlclient|pymysql|aiomysql|\basyncmy\b|mysql-connector|mariadb",
}
_DRIVERS = {
    Dialect.SQLITE: r"sqlite|libsql|(?-i:litedb)|sqflite|FMDatabase|GRDB|D1_?Database|\bapsw\b",
    Dialect.MYSQL: rf"mysql|myxql|(?-i:trilogy)|{PYTHON_DRIVERS[Dialect.MYSQL]}",
    Dialect.POSTGRES: (
        r"""postg(?:re[sx]|is)|npgsql|\bpgx|lib/pq|["']pg["']|Pg(?:Pool|Conn)|"""
        + PYTHON_DRIVERS[Dialect.POSTGRES]
    ),
}
#: The name of a call that opens a database.
OPENING_CALL = (
    r"sqlite3?\.(?:connect|Database|open)|apsw\.Connection|sqlx?\.(?:Must)?(?:Open|Connect)"
    r"|Connection::open\w*|new (?:\w+\.)?(?:Database(?:Sync)?|SQLite3|S[qQ][lL]iteConnection)"
    r"|SQLite3::Database\.\w+|sqlite3_open\w*|\b(?:FMDatabase\w*|DatabaseQueue|DatabasePool)|openDatabase\w*"
)


def drivers_in(text: str) -> list[Dialect]:
    """The engines whose drivers some code or a build file names."""
    return [dialect for dialect, names in _DRIVERS.items() if pattern(f"(?i){names}").search(text)]
