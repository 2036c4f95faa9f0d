import pytest

from idlint.engine.servers import dialect_of
from idlint.engine.servers.address import parse_url
from idlint.errors import IdlintError
from idlint.model.engine import Dialect


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("mysql://ann:pw@db.example:3307/shop", ("ann", "pw", "db.example", 3307, "shop")),
        ("mariadb+pymysql://ann@db.example", ("ann", "", "db.example", None, "")),
        ("postgres://ann:p%40w@[::1]:5433", ("ann", "p@w", "::1", 5433, "")),
        ("postgresql://ann:a/b#c@d@db.example/shop", ("ann", "a/b#c@d", "db.example", None, "shop")),
        ("postgresql:///shop?host=/run/pg&user=ann&password=pw", ("ann", "pw", "", None, "shop")),
    ],
)
def test_a_url_is_taken_apart(url, expected):
    address = parse_url(url)
    assert (address.user, address.password, address.host, address.port, address.database) == expected


def test_the_scheme_names_the_dialect_and_local_serves_either():
    found = [dialect_of(server) for server in ("mariadb://h", "postgresql://h", "local")]
    assert found == [Dialect.MYSQL, Dialect.POSTGRES, None]


@pytest.mark.parametrize("url", ["mysql://ann:hunter2@h", "postgresql://h?password=hunter2"])
def test_an_address_never_shows_its_password(url):
    address = parse_url(url)
    assert "hunter2" not in f"{address} {address!r} {address.hide('bad password hunter2')}"


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "oracle://ann:hunter2@h",
        "mysql://ann:hunter2@h:99999",
        "mysql://ann:hunter2@",
        "mysql://ann:hunter2",
        "postgresql://h:5432/db?password=a@hunter2",
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(IdlintError, match="--server") as raised:
        parse_url(url)
    assert "hunter2" not in str(raised.value)
