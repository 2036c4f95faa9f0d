"""The child's side of `engine.process`."""

import gc
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from importlib import import_module
from typing import IO, Any

import apsw

from idlint.errors import IdlintError

#: What SQLite may allocate in one worker, page caches and in-memory tables included.
HEAP_LIMIT = 512 * 2**20

_replies: IO[bytes] | None = None


def emit(event: object) -> None:
    """Tell the parent that work goes on. Outside a worker it does nothing."""
    _send("event", event)


def serve(modules: str) -> None:
    """Answer calls until the parent is gone. `modules` are imported first, to be ready for them."""
    global _replies
    _replies = sys.stdout.buffer
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    apsw.hard_heap_limit(HEAP_LIMIT)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    gc.disable()
    for name in modules.split():
        import_module(name)
    gc.freeze()
    # A replay keeps nearly all that it makes, so frequent collections find nothing.
    gc.set_threshold(100_000)
    gc.enable()
    while True:
        function, arguments = requests.get()
        try:
            _send("returned", function(*arguments))
        except IdlintError as error:
            _send("raised", error)
        except Exception:
            _send("raised", RuntimeError(f"in the sandbox:\n{traceback.format_exc()}"))


def _listen(requests: "queue.SimpleQueue[Any]") -> None:
    """Queue each request, and end the process as soon as the parent is gone, even in mid-statement."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    except EOFError:
        pass
    except Exception:
        traceback.print_exc()
    os._exit(0)


def _send(tag: str, value: object) -> None:
    if _replies is None:
        return
    try:
        _replies.write(pickle.dumps((tag, value)))
        _replies.flush()
    except BrokenPipeError:
        os._exit(0)
