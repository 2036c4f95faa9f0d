"""What is kept of a sampled value."""

from idlint.model.evidence import LARGEST_KEPT_VALUE, Large, Value


def kept(value: Value) -> Value:
    """Of a long text or blob, only the size."""
    if not isinstance(value, str | bytes):
        return value
    size = len(value.encode(errors="replace") if isinstance(value, str) else value)
    return Large(size) if size > LARGEST_KEPT_VALUE else value
