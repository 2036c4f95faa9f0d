"""Stand-ins for what an application registers on its own connections."""

import apsw

from idlint.model.schema import Stubs


def register(db: apsw.Connection, stubs: Stubs) -> None:
    for name in stubs.functions:
        # NULL passes any CHECK.
        db.create_scalar_function(name, lambda *_: None, deterministic=True, flags=apsw.SQLITE_INNOCUOUS)
    for name in stubs.collations:
        db.create_collation(name, lambda left, right: (left > right) - (left < right))
