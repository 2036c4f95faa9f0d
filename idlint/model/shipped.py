"""What git says about the migrations that databases may have applied already."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class ShippedFile:
    #: Its name then, in the folder where the migrations are now.
    name: str
    #: False if only the branch that is being checked has it, and not the default branch.
    is_released: bool = True
    is_edited: bool = False
    #: Its text then, if it is edited and not too long to keep.
    text: str | None = None


@dataclass(frozen=True, slots=True)
class Shipped:
    """For one schema. It is empty where git was not asked, or cannot tell."""

    #: By their present names.
    files: Mapping[str, ShippedFile] = field(default_factory=dict)
    #: Migrations that the other branch has gained since this one left it.
    unmerged: tuple[str, ...] = ()
