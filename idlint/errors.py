"""Expected failures. Each is one sentence for the user, and carries its exit code."""

from collections.abc import Iterable

#: The exit code after Ctrl-C.
INTERRUPTED = 130


class IdlintError(Exception):
    """Bad usage, unreadable input or a hostile environment."""

    exit_code = 2


class RefusedError(IdlintError):
    """A migration that idlint will not write, because it could not show it to be safe."""

    exit_code = 1


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The end of a sentence about a misspelt name: the nearest known name, else all of them."""
    from difflib import get_close_matches

    names = sorted(known)
    if nearest := get_close_matches(word.lower(), names, n=1, cutoff=0.5):
        return f"did you mean '{nearest[0]}'?"
    return f"choose from {', '.join(names)}." if names else "there is nothing to choose from."
