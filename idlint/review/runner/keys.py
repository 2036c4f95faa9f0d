"""Whether foreign keys are enforced while a migration runs. Evidence that conflicts settles nothing."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from idlint.model.layout import Runner
from idlint.model.location import Location
from idlint.review.runner.branches import is_conditional, runs_if_keys_are_on
from idlint.review.runner.calls import LIBRARIES, beginnings, own_drivers
from idlint.review.runner.connection import Reach, Trails, is_opened
from idlint.review.runner.drivers import Driver
from idlint.review.runner.files import RunnerFiles
from idlint.review.runner.switches import Switch, switches
from idlint.source.definitions import function_at
from idlint.source.tree import Node

#: A line of configuration, after its file's name, that is for a runner's own command.
_FOR_COMMAND = {
    Runner.GOOSE: r"(?i)goose",
    Runner.DBMATE: r"dbmate|^\S*\.env\S* (?:export )?DATABASE_URL\b",
    Runner.SQL_MIGRATE: r"dbconfig\.",
    Runner.GOLANG_MIGRATE: r"-database\b|sqlite3?://",
    Runner.FLYWAY: r"(?i)flyway",
    Runner.ATLAS: r"atlas",
}
#: These run Flyway by themselves, on the application's own connections.
_FRAMEWORKS = r"spring-boot|springframework\.boot|quarkus-flyway|micronaut-flyway"


class KeySetting(NamedTuple):
    is_on: bool | None
    reason: str = ""
    location: Location | None = None


def by_default(drivers: Sequence[Driver]) -> KeySetting:
    first, values = drivers[0], {driver.foreign_keys for driver in drivers}
    if len(values) > 1:
        titles = " or ".join(dict.fromkeys(driver.title for driver in drivers))
        return KeySetting(None, f"the driver may be {titles}", first.location)
    if first.foreign_keys is None:
        return KeySetting(None, "nothing shows how the connection that migrates is opened", first.location)
    reason = f"{first.title} {'turns them on' if first.foreign_keys else 'leaves them off'}"
    return KeySetting(first.foreign_keys, reason, first.location)


class KeyEvidence:
    """What a project's code in one family of languages, and its configuration, do to the drivers' default."""

    def __init__(self, files: RunnerFiles, family: str, drivers: Sequence[Driver]) -> None:
        self._files, self._family, self._drivers = files, family, drivers
        self._default = by_default(drivers)

    @cached_property
    def trails(self) -> Trails:
        return Trails(self._files, self._switches)

    @cached_property
    def _switches(self) -> list[Switch]:
        """The lines that turn foreign keys on or off, but for those in the migrations themselves."""
        own = [each.location for revision in self._files.schema.history for each in revision.up]
        return [
            switch
            for switch in switches(self._files, self._family, self._drivers)
            if not any(
                p.path == switch.location.path and p.line <= switch.location.line <= p.end_line for p in own
            )
        ]

    def at(self, calls: Sequence[Node]) -> KeySetting:
        """The setting at these calls that migrate. With no calls, that of the runner's own command."""
        if self._default.is_on is not None and all(s.is_on == self._default.is_on for s in self._switches):
            return self._default
        if self._files.schema.layout.runner is Runner.FLYWAY and self._files.depends_on(_FRAMEWORKS):
            return self._in_framework()
        library = LIBRARIES.get(self._files.schema.layout.runner)
        offs = [self._turning_off(driver) for driver in own_drivers(self._files, library)] if library else []
        if offs and all(offs) and offs[0]:
            return KeySetting(False, "the project's copy of the runner turns them off", offs[0].location)
        if not calls:
            is_imported = library and self._files.programs(library.family, library.word)
            in_code = any(switch.node for switch in self._switches)
            return self._on_the_way(Reach(None)) if is_imported and in_code else self._for_command()
        reaches = [reach for call in calls for reach in self.trails.reaching(call)]
        return _agreed([self._on_the_way(reach) for reach in reaches])

    def _turning_off(self, driver: Node) -> Switch | None:
        """The pragma by which a runner's driver turns them off before each of its transactions."""
        own = {s.node.start: s for s in self._switches if s.node and driver in s.node.ancestors()}
        if not own:
            return None
        start, end = [*sorted(own), driver.end][:2]
        first = own[start]
        function = function_at(first.node) if first.node else None
        if not (first.node and function and function.name and first.is_statement and first.is_on is False):
            return None
        begins = beginnings(function)
        is_around = begins and all(start < at < end for at in begins)
        return first if is_around and runs_if_keys_are_on(first.node) else None

    def _on_the_way(self, reach: Reach) -> KeySetting:
        found = _set_by(reach.switch, is_certain=reach.is_certain) if reach.switch else self._default
        if reach.is_direct and reach.switch and reach.switch.is_statement:
            return found
        others = [s for s in self._switches if s not in self.trails.placed and s.is_on != found.is_on]
        # A statement overrules any option, and a connection that is opened elsewhere is another one.
        if reach.switch and (reach.is_direct or reach.switch.is_statement):
            others = [switch for switch in others if switch.is_statement]
        if reach.opens_own or reach.is_direct:
            others = [switch for switch in others if not is_opened(switch)]
        return _set_by(others[0], is_certain=False) if others and found.is_on is not None else found

    def _in_framework(self) -> KeySetting:
        certain = [not (s.is_statement or (s.node and is_conditional(s.node))) for s in self._switches]
        return _agreed([_set_by(s, is_certain=sure) for s, sure in zip(self._switches, certain, strict=True)])

    def _for_command(self) -> KeySetting:
        """The setting of the runner's command, whose connection the application's code does not touch."""
        wanted = _FOR_COMMAND.get(self._files.schema.layout.runner)
        configured = [switch for switch in self._switches if not switch.node] if wanted else []
        own = [s for s in configured if wanted and re.search(wanted, f"{s.location.path} {s.line}")]
        if own:
            return _agreed([_set_by(switch) for switch in own])
        others = (switch for switch in configured if switch.is_on != self._default.is_on)
        return next((_set_by(switch, is_certain=False) for switch in others), self._default)


def _set_by(switch: Switch, *, is_certain: bool = True) -> KeySetting:
    if switch.is_on is None or not is_certain:
        return KeySetting(
            None, "a line that sets them may not apply to the connection that migrates", switch.location
        )
    subject = "the application" if switch.node else "the connection string"
    return KeySetting(
        switch.is_on, f"{subject} turns them {'on' if switch.is_on else 'off'}", switch.location
    )


def _agreed(settings: Sequence[KeySetting]) -> KeySetting:
    if len({setting.is_on for setting in settings}) == 1:
        return settings[0]
    place = next((setting.location for setting in settings if setting.location), None)
    conflict = KeySetting(None, "the project migrates both with them and without them", place)
    return next((setting for setting in settings if setting.is_on is None), conflict)
