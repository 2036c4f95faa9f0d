"""Experiments and speed targets. Run them with `python -m benchmarks`."""
