"""What a user's CI gets when it checks idlint out, copied from this work tree."""

import shutil
from pathlib import Path

ROOT = Path(__file__).parent.parent
_FILES = (
    ".pre-commit-hooks.yaml",
    "LICENSE",
    "README.md",
    "action.yml",
    "pyproject.toml",
    "requirements.lock",
)


def copy_checkout(destination: Path) -> Path:
    for name in ("idlint", "rules"):
        shutil.copytree(ROOT / name, destination / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in _FILES:
        shutil.copy(ROOT / name, destination)
    return destination
