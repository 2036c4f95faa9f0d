"""Finding a server's installed programs, and running a throwaway server from them on a private socket."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

from idlint.engine.servers.address import Address, parse_url
from idlint.engine.servers.database import Launch, Scratch, ServerError
from idlint.engine.temporary import temporary_folder

_START_SECONDS = 180
_STOP_SECONDS = 10
#: A socket's whole path must fit in about 100 bytes.
_LONGEST_PARENT = 60
#: Runs a command beside a shell that waits for the end of our pipe, and then signals their process group. So
#: a server stops even when idlint is killed outright.
_TETHER = 'exec 3<&0 </dev/null; ({{ read -r _ <&3; kill -{:d} 0; }} &); exec "$@" 3<&-'

_running: dict[str, int] = {}


def find_binary(names: Sequence[str], variable: str, usual_folders: Iterable[str]) -> Path | None:
    """The first of these programs in the variable's folder; without one, on the PATH or nearby."""
    chosen = os.environ.get(variable)
    for folder in [chosen] if chosen else chain(os.get_exec_path(), usual_folders):
        for name in names:
            # A relative entry would run a program from the project that is being checked.
            if (chosen or Path(folder).is_absolute()) and (found := shutil.which(name, path=folder)):
                return Path(found).resolve()
    return None


def is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == 0


def process_of(address: Address) -> int | None:
    """The main process of the server at this address, if it is one that this run started."""
    return _running.get(str(address))


@contextmanager
def run_server(engine: type[Scratch], cache_kib: int) -> Iterator[str]:
    """Yield the URL of a new server. Its processes and files go when the block ends."""
    if sys.platform == "win32":
        raise ServerError(
            f"--server local needs Unix sockets: on Windows, start {engine.title} and give --server its URL."
        )
    owner = _unprivileged() if engine.refuses_root and is_root() else {}
    # Another user may be unable to enter root's own temporary folder.
    in_tmp = owner or len(os.fsencode(tempfile.gettempdir())) > _LONGEST_PARENT
    user = (owner["user"], owner["group"]) if owner else None
    with temporary_folder(Path("/tmp") if in_tmp else None, owner=user) as folder:
        launch = engine.find_launch(folder, cache_kib)
        if launch is None:
            raise ServerError(f"--server local found no {engine.title} server: {engine.packages}.")
        with _process(engine, launch.initialise, folder, owner, signal.SIGKILL) as setup:
            with suppress(subprocess.TimeoutExpired):
                setup.wait(_START_SECONDS)
            if setup.returncode != 0:
                raise _failure(engine, folder)
        with _process(engine, launch.serve, folder, owner, launch.stop) as server:
            _await(engine, launch, server, folder)
            _running[place := str(parse_url(launch.url))] = server.pid
            try:
                yield launch.url
            finally:
                del _running[place]


def _unprivileged() -> dict[str, Any]:
    """Popen's arguments for running as the server's own user, else as nobody."""
    if sys.platform != "win32":
        import pwd

        for name in ("postgres", "nobody"):
            with suppress(KeyError):
                user = pwd.getpwnam(name)
                return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    raise ServerError("PostgreSQL refuses to run as root, and there is no user 'postgres' or 'nobody'.")


@contextmanager
def _process(
    engine: type[Scratch], command: Sequence[str | Path], folder: Path, owner: dict[str, Any], stop: int
) -> Iterator["subprocess.Popen[bytes]"]:
    # PGDATA, MYSQL_HOME and the like belong to the user's own server.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PG", "MYSQL"))}
    try:
        with (folder / "log").open("wb") as log:
            # Its own session keeps Ctrl-C from it, and lets one signal reach its children.
            process = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER.format(stop), "sh", *command],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=folder,
                env=environment | {"TMPDIR": str(folder)},
                start_new_session=True,
                **owner,
            )
    except OSError as error:
        raise ServerError(f"cannot run {command[0]} for {engine.title}: {error.strerror}.") from None
    try:
        yield process
    finally:
        for number in (stop, signal.SIGKILL):
            if process.poll() is None:
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, number)
                    process.wait(_STOP_SECONDS)
        cast(IO[bytes], process.stdin).close()


def _await(engine: type[Scratch], launch: Launch, server: "subprocess.Popen[bytes]", folder: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(ServerError):
            engine(parse_url(launch.url), None).close()
            return
        time.sleep(0.05)
    raise _failure(engine, folder)


def _failure(engine: type[Scratch], folder: Path) -> ServerError:
    lines = (folder / "log").read_text(errors="replace").strip().splitlines() or ["it gave no reason"]
    cause = next((line for line in lines if "error" in line.lower() or "FATAL" in line), lines[-1])
    return ServerError(f"the local {engine.title} server did not start: {cause.strip().rstrip('.')}.")
