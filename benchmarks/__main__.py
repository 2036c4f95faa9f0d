"""python -m benchmarks [NAME...] [--full]

A benchmark is a module in this package with `def run(full: bool) -> bool`. It prints Markdown, and returns
whether its targets were met.
"""

import argparse
import importlib
import os
import platform
import sys
import time
from pathlib import Path

from idlint.engine.sqlite import ENGINE


def available() -> list[str]:
    """Found without importing, so that one benchmark's missing dependency does not stop the others."""
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    return [path.stem for path in modules if "\ndef run(full" in path.read_text(encoding="utf-8")]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Run idlint's benchmarks.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {', '.join(available())}")
    parser.add_argument("--full", action="store_true", help="run at the published or target sizes")
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.names) - set(available())):
        parser.error(f"there is no benchmark '{unknown[0]}'; choose from {', '.join(available())}")
    sys.stdout.reconfigure(line_buffering=True)
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}, {ENGINE}")
    missed = []
    for name in arguments.names or available():
        print(f"\n## {name}\n")
        started = time.monotonic()
        met = importlib.import_module(f"benchmarks.{name}").run(arguments.full)
        print(f"\n{name}: targets {'met' if met else 'MISSED'}, in {time.monotonic() - started:.0f} s")
        if not met:
            missed.append(name)
    if missed:
        print(f"\nMissed: {', '.join(missed)}")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
