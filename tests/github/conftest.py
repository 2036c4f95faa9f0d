import pytest

from tests.github.server import serve


@pytest.fixture(autouse=True)
def github(monkeypatch):
    with serve() as server:
        monkeypatch.setenv("GITHUB_API_URL", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
