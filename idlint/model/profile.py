"""The assumptions under which a table is judged and measured."""

from dataclasses import dataclass
from enum import StrEnum

from idlint.model.engine import Dialect

QUICK_ROWS = 100_000


class Product(StrEnum):
    SQLITE = "sqlite"
    MYSQL = "mysql"
    MARIADB = "mariadb"
    POSTGRES = "postgres"

    @property
    def dialect(self) -> Dialect:
        return Dialect.MYSQL if self is Product.MARIADB else Dialect(self.value)


@dataclass(frozen=True, slots=True)
class Target:
    """The engine that proposals must be valid for. With no version, each says which one it needs."""

    product: Product
    version: tuple[int, ...] | None = None

    def older_than(self, *version: int) -> bool:
        return self.version is not None and self.version < version


@dataclass(frozen=True, slots=True)
class Profile:
    target: Target = Target(Product.SQLITE)
    #: Expected rows of a table whose size is neither declared nor observed.
    rows: int = 1_000_000
    #: `rows` is the user's figure, not idlint's assumption.
    rows_declared: bool = False
    #: Measure at the expected rows, not at QUICK_ROWS.
    full: bool = False
    page_size: int = 4096
    cache_kib: int = 2000
    #: `cache_kib` is the user's figure, not the engine's default.
    cache_declared: bool = False
    commit_size: int = 1000
    journal_mode: str = "wal"
    synchronous: str = "off"
    seed: int = 1
