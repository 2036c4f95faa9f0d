"""What the benchmark is asked."""

from dataclasses import dataclass

from idlint.model.edits import Edit
from idlint.model.measurement import Criteria
from idlint.model.profile import Profile
from idlint.model.schema import Schema


@dataclass(frozen=True, eq=False)
class Request:
    """Do these edits make this table better, by these criteria?"""

    schema: Schema
    table: str
    edits: tuple[Edit, ...]
    criteria: Criteria
    profile: Profile
    #: False leaves out what only explains a verdict: times, the growth curve, new keys among old ones,
    #: lookups that it is not judged on, and the children of a table that gains by itself.
    is_detailed: bool = True
