"""The language of `-- idlint:` comments."""

import re
from dataclasses import replace

from idlint import rules
from idlint.config import values
from idlint.config.settings import Declared
from idlint.errors import IdlintError, did_you_mean
from idlint.model.evidence import Annotation

_WITH_VALUE = ("key", "bytes", "rows", "references")
_BARE = ("exposed", "ignore", "ignore-file")
_WORD = re.compile(r"""(?:[^\s,;"]|"[^"]*")+|[,"]""")


def parse(annotation: Annotation) -> Declared:
    """What the comment declares. A mistake in it is an error, since the user meant to say something."""
    text = re.sub(r" ?= ?", "=", " ".join(annotation.text.split()))
    try:
        return _parse(_WORD.findall(text), Declared(annotation.location))
    except ValueError as error:
        raise IdlintError(f"{annotation.location}: {error}") from None


def _parse(words: list[str], declared: Declared) -> Declared:
    if not words:
        raise ValueError(f"this annotation is empty; {did_you_mean('', _WITH_VALUE + _BARE)}")
    while words:
        word = words.pop(0)
        name, _, value = word.partition("=")
        name = name.lower()
        if name in ("ignore", "ignore-file"):
            words[:0] = [value] if value else []
            named = _take_rules(words)
            if name == "ignore":
                declared = replace(declared, ignore=declared.ignore | named)
            else:
                declared = replace(declared, ignore_file=declared.ignore_file | named)
            if words and not _is_declaration(words[0]):
                break  # The rest is the reason.
        elif word != ",":
            declared = _declare(declared, name, value)
    return declared


def _is_declaration(word: str) -> bool:
    return "=" in word or word.lower() in ("exposed", "ignore-file")


def _take_rules(words: list[str]) -> frozenset[str]:
    """Remove the list of rules from the front of `words`. With none, every rule is meant."""
    if not words or not words[0][0].isalnum() or _is_declaration(words[0]):
        return frozenset(rules.names())
    named = [words.pop(0)]
    while words and (words[0] == "," or words[0].lower() in rules.names()):
        word = words.pop(0)
        if word != ",":
            named.append(word)
        elif words and not _is_declaration(words[0]):
            named.append(words.pop(0))
    return values.rule_names(name.rstrip(":.") for name in named)


def _declare(declared: Declared, name: str, value: str) -> Declared:
    values.choice(name, _WITH_VALUE + _BARE, "annotation")
    if name == "exposed":
        flag = values.choice(value or "true", ("true", "false"), "value of exposed")
        return replace(declared, exposed=flag == "true")
    if not value:
        raise ValueError(f"'{name}' needs a value, as in {name}=...")
    if getattr(declared, name) is not None:
        raise ValueError(f"'{name}' is given twice.")
    if name == "key":
        return replace(declared, key=values.generator(value.strip("'\"")))
    if name == "references":
        return replace(declared, references=value.replace('"', ""))
    if name == "rows":
        return replace(declared, rows=values.count(value))
    return replace(declared, bytes=values.count(value))
