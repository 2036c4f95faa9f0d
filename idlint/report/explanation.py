"""The rules, explained in a terminal."""

from collections.abc import Iterator

from idlint import rules
from idlint.checks.registry import RULES
from idlint.checks.rule import Rule
from idlint.errors import IdlintError, did_you_mean
from idlint.report.lines import Line, Span, paragraph, to_text


def facts(rule: Rule) -> str:
    default = "" if rule.on_by_default else "; off by default"
    return f"at most {rule.ceiling}; {', '.join(rule.dialects)}{default}"


def of_all(*, colour: bool) -> str:
    lines: list[Line] = []
    for rule in sorted(RULES.values(), key=lambda rule: rule.ceiling.rank):
        lines.append([Span(rule.name, "bold"), Span(f"  {facts(rule)}", "dim")])
        lines += paragraph([Span("    ")], rules.document(rule.name).summary)
    return to_text([*lines, [], [Span("`idlint explain RULE` tells more.", "dim")]], colour=colour)


def of_rule(name: str, *, colour: bool) -> str:
    if name not in RULES:
        raise IdlintError(f"unknown rule '{name}'; {did_you_mean(name, RULES)}")
    return to_text(_lines(RULES[name]), colour=colour)


def _lines(rule: Rule) -> Iterator[Line]:
    document = rules.document(rule.name)
    yield [Span(rule.name, "bold"), Span(f"  {facts(rule)}", "dim")]
    for block in document.body.split("\n\n"):
        yield []
        if block.startswith("## "):
            yield [Span(block.removeprefix("## "), "bold")]
        elif block.startswith("- "):
            for item in block[2:].split("\n- "):
                yield from paragraph([Span("- ")], " ".join(item.split()))
        else:
            yield from paragraph([], " ".join(block.split()))
    for title, sql in (("Bad", document.bad), ("Good", document.good)):
        yield from ([], [Span(title, "bold")], [])
        yield from ([Span(f"    {line}")] for line in sql.splitlines())
