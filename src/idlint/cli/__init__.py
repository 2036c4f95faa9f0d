"""The command line. Commands hold no logic: each makes Options, calls the pipeline, and prints."""

import gc
import sys
from contextlib import nullcontext

from idlint.engine.process import head_start
from idlint.engine.temporary import unwinding_on_signals
from idlint.errors import IdlintError

_INTERRUPTED = 130


@unwinding_on_signals()
def main() -> None:
    # Most objects are made by imports and live to the end, so frequent collections find nothing.
    gc.set_threshold(100_000)
    reads_a_schema = sys.argv[1:2] in (["check"], ["migrate"], ["compare"], ["init"])
    try:
        with (
            head_start("idlint.read.reader", "idlint.read.sqlite.replay") if reads_a_schema else nullcontext()
        ):
            from idlint.cli.app import app
            from idlint.cli.screening import screen

            screen(app, sys.argv[1:])
            app(prog_name="idlint")
    except IdlintError as error:
        from idlint.cli.console import tell

        tell(f"idlint: {error}")
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        # Spares the interpreter a last collection of everything.
        gc.freeze()
