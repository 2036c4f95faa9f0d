"""The Action's inputs, which `action.yml` passes in the environment so that no shell ever reads them."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import github_action_utils as actions

from idlint.errors import IdlintError
from idlint.pipeline.options import Options, make_options


@dataclass(frozen=True, slots=True)
class Inputs:
    #: With no baseline yet.
    options: Options
    comment: bool
    only_new: bool
    sarif_file: Path | None
    token: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        # It is taken out of the environment, so that neither git nor a sandbox inherits it.
        token = os.environ.pop("INPUT_TOKEN", "").strip()
        options = make_options(
            actions.get_multiline_input("paths"),
            dialect=_text("dialect"),
            fail_on=_text("fail_on"),
            rows=_text("rows"),
            bench=_flag("bench"),
            budget=_text("budget"),
            full=True,
            measure_notes=_text("fail_on") == "note",
        )
        sarif_file = _text("sarif_file")
        return cls(
            options,
            _flag("comment"),
            _flag("only_new"),
            options.cwd / sarif_file if sarif_file else None,
            token,
        )


def _text(name: str) -> str | None:
    return actions.get_user_input(name, trim_whitespace=True) or None


def _flag(name: str) -> bool:
    try:
        return bool(actions.get_boolean_input(name))
    except ValueError:
        raise IdlintError(f"the input {name.replace('_', '-')} must be true or false.") from None
