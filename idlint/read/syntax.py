"""What each dialect's command-line client knows about where a statement ends."""

import re
from functools import cache

from idlint.model.engine import Dialect
from idlint.sql.tokens import tokenize

# Look-aheads here are positive: where a chunk ends they must fail, and leave the matter to the next one.
_PLAIN_DASH_OR_SLASH = r"-(?=[^-])|/(?=[^*])"
_GAP = r"(?:\s|--[^\n]{0,200}+|/\*.{0,200}?\*/){1,200}+"
_NEVER = "(?!)"
_AFTER_E = r"(?<=[eE])(?<![\w$][eE])"


def _escaped(mark: str) -> str:
    return rf"(?:[^{mark}\\]++|\\.|{mark}{mark})*+"


class ClientSyntax:
    """Patterns, as text, for the splitter."""

    dialect: Dialect
    #: Characters that may begin a quote, a comment or a client command.
    special: str
    #: Whole quoted runs, which the splitter can pass without stopping.
    quoted: str
    opening: str
    line_comment = "--"
    nested_comments = False
    #: The start of a line that is for the client and not for the engine.
    command: str
    #: The start of a statement whose body has semicolons of its own.
    compound: str
    #: What shows that such a body has ended without its END.
    after_body = _NEVER
    #: The start of a comment whose content the engine runs.
    version_comment = _NEVER
    #: A statement whose rows follow it in the file.
    copy = _NEVER
    #: The start of a block of procedural code, from which DDL is lifted.
    block = _NEVER
    #: A backslash is an escape in every string, and binary data is written in strings too.
    has_backslash_escapes = False

    def code(self, delimiter: str) -> str:
        """A run that holds no comment and no end of a statement."""
        end = re.escape(delimiter[0])
        return f"(?:[^{self.special}{end}]++|{self.quoted}|(?!{end})(?:{_PLAIN_DASH_OR_SLASH}))*+"

    def inside(self, opening: re.Match[str]) -> str:
        """What may stand between a quote and its closing mark."""
        return r"[^\]]*+" if opening[0] == "[" else f"[^{opening[0]}]*+"

    def depth_after(self, depth: int, part: str) -> int:
        """How many blocks of a compound statement are open, after one more semicolon-ended part."""
        words = [token.word for token in tokenize(part, self.dialect)]
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
            if before in (".", "@"):
                continue
            if word in ("BEGIN", "(") or (word == "CASE" and before != "END"):
                depth += 1
            elif word == ")" or (word == "END" and after not in ("IF", "LOOP", "WHILE", "REPEAT", "FOR")):
                depth -= 1
        return depth


class _Sqlite(ClientSyntax):
    dialect = Dialect.SQLITE
    special = r"""'"`\[/\-"""
    quoted = r"""'[^']*+'|"[^"]*+"|`[^`]*+`|\[[^\]]*+\]"""
    opening = r"""['"`\[]"""
    command = r"\.[a-z]|#"
    compound = rf"CREATE{_GAP}(?:TEMP(?:ORARY)?{_GAP})?TRIGGER\b"
    # A trigger cannot hold DDL, so one that lacks its END need not swallow the file.
    after_body = r"(?:\s|--[^\n]*+)*+(?:CREATE|ALTER|DROP)\b"

    def depth_after(self, depth: int, part: str) -> int:
        # As in sqlite3_complete(): only "; END;" closes a trigger, for a column may be called `end`.
        words = [token.word for token in tokenize(part)]
        return int(words[:1] != ["END"] if depth else "BEGIN" in words and words[-1] != "BEGIN")


class _Mysql(ClientSyntax):
    dialect = Dialect.MYSQL
    special = r"""'"`#/\-"""
    quoted = "|".join(f"{mark}{_escaped(mark)}{mark}(?=[^{mark}])" for mark in "'\"") + "|`[^`]*+`"
    opening = r"""['"`]"""
    line_comment = r"--(?=\s|>|\Z)|#"
    command = r"\\|(?:delimiter|source)[ \t]"
    compound = (
        r"CREATE\s+(?:OR\s+REPLACE\s+)?(?:DEFINER\s*=\s*\S+\s+)?(?:AGGREGATE\s+)?"
        r"(?:TRIGGER|PROCEDURE|FUNCTION|EVENT)\b|BEGIN\s+NOT\s+ATOMIC\b"
    )
    # MariaDB's dumps open with one that no version reaches.
    version_comment = r"(?-i:/\*M?!)(?!999999)\d*"
    has_backslash_escapes = True

    def inside(self, opening: re.Match[str]) -> str:
        return super().inside(opening) if opening[0] == "`" else _escaped(opening[0])


class _Postgres(ClientSyntax):
    dialect = Dialect.POSTGRES
    special = r"""'"$\\/\-"""
    quoted = rf"""{_AFTER_E}'{_escaped("'")}'(?=[^'])|(?!{_AFTER_E})'[^']*+'|"[^"]*+\""""
    opening = rf"""(?P<escapes>{_AFTER_E}')|['"]|(?P<tag>(?<![\w$])\$(?:[^\W\d]\w{{0,62}})?\$)"""
    nested_comments = True
    command = r"\\"
    compound = r"CREATE\s+(?:OR\s+REPLACE\s+)?(?:FUNCTION|PROCEDURE|RULE)\b"
    copy = r"COPY\b.*\bFROM\s++STDIN\b"
    block = r"DO\b"

    def inside(self, opening: re.Match[str]) -> str:
        return _escaped("'") if opening["escapes"] else super().inside(opening)


SYNTAX = {syntax.dialect: syntax for syntax in (_Sqlite(), _Mysql(), _Postgres())}


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiled on first use: a run needs the patterns of one dialect only."""
    return re.compile(pattern, re.DOTALL | re.IGNORECASE)
