"""idlint: a schema linter that measures its advice and rehearses its migrations."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from idlint.errors import IdlintError as IdlintError
    from idlint.errors import RefusedError as RefusedError
    from idlint.migrate.migration import Migration as Migration
    from idlint.model.comparison import Comparison as Comparison
    from idlint.model.finding import Finding as Finding
    from idlint.model.finding import Proposal as Proposal
    from idlint.model.finding import Report as Report
    from idlint.model.finding import Severity as Severity
    from idlint.model.measurement import Measurement as Measurement
    from idlint.model.measurement import Verdict as Verdict
    from idlint.pipeline.check import check as check
    from idlint.pipeline.compare import compare as compare
    from idlint.pipeline.migrate import plan_migration as plan_migration
    from idlint.report import render as render

__version__ = "0.1.0"

# Imported on first use, because every sandbox process imports this package too.
_MODULES = {
    "IdlintError": "errors",
    "RefusedError": "errors",
    "Finding": "model.finding",
    "Proposal": "model.finding",
    "Report": "model.finding",
    "Severity": "model.finding",
    "Measurement": "model.measurement",
    "Verdict": "model.measurement",
    "Comparison": "model.comparison",
    "Migration": "migrate.migration",
    "check": "pipeline.check",
    "compare": "pipeline.compare",
    "plan_migration": "pipeline.migrate",
    "render": "report",
}

if not TYPE_CHECKING:
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'idlint' has no attribute '{name}'")
        return getattr(import_module(f"idlint.{_MODULES[name]}"), name)
