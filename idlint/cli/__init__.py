"""The command line."""

import gc
import sys
from contextlib import nullcontext

from idlint.engine.process import head_start
from idlint.engine.temporary import unwinding_on_signals
from idlint.errors import INTERRUPTED, IdlintError


@unwinding_on_signals()
def main() -> None:
    # Most objects are modules, syntax trees and tables, which live to the end, so collections find little.
    gc.set_threshold(1_000_000)
    reads_a_schema = sys.argv[1:2] in (["check"], ["migrate"], ["compare"], ["init"])
    try:
        with (
            head_start("idlint.read.reader", "idlint.read.sqlite.replay") if reads_a_schema else nullcontext()
        ):
            from idlint.cli.commands import idlint
            from idlint.cli.flags import screen

            screen(idlint, sys.argv[1:])
            idlint(prog_name="idlint")
    except IdlintError as error:
        from idlint.cli.console import tell

        tell(f"idlint: {error}")
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        # Spares the interpreter a last collection of everything.
        gc.freeze()
