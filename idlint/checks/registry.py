"""Every rule, found from the folders of `rules/`."""

from importlib import import_module

from idlint import rules
from idlint.checks.rule import Rule

RULES: dict[str, Rule] = {
    name: import_module(f"idlint.checks.{name.replace('-', '_')}").RULE for name in rules.names()
}

DEFAULT_RULES = frozenset(name for name, rule in RULES.items() if rule.on_by_default)
