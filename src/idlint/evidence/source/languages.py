"""How each language writes comments, strings and definitions.

Every pattern that can run on to the end of a file accepts that end, or is bounded, so that no text costs
quadratic time.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    #: Languages of one family call each other, and share their libraries.
    family: str
    #: Comments and strings. Each alternative starts with a literal, which lets the search skip ahead.
    literals: str
    #: An interpolation in a string, with its code in group 1, and the opening of a string that has them.
    hole: str = ""
    interpolates: str = ""
    #: What introduces a function, up to its name in group `name`.
    function: str = ""
    #: What introduces a type.
    type_words: tuple[str, ...] = ("class",)
    #: Methods have no keyword: they are known by the body that follows their parameters.
    bare_methods: bool = False
    #: Blocks are found by indentation.
    indented: bool = False
    #: A statement ends at a semicolon, and not at the end of its line.
    semicolons: bool = False
    #: A function's last expression is its value.
    tail_value: bool = False
    #: `String id`, as against `id: String` and `id string`.
    type_first: bool = False
    generics: bool = False
    #: A method names the fields of its class with no `this`.
    implicit_this: bool = False


def _quoted(mark: str) -> str:
    return rf"{mark}(?:[^{mark}\\\n]++|\\.)*+{mark}?"


def _multiline(mark: str) -> str:
    return rf"{mark}(?:[^{mark}\\]++|\\.)*+{mark}?"


def _triple(mark: str) -> str:
    return rf"{mark * 3}.*?(?:{mark * 3}{mark}*|\Z)"


def _any(*patterns: str) -> str:
    return "|".join(patterns)


_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_HASH = r"#[^\n]*"
_CHARACTER = r"'(?:[^'\\\n]|\\.[^'\n]{0,8})'"
_REGEX = r"/(?:(?<=[(=,]/)|(?<=[=,:(~&|] /))(?:[^/\\\n\[]|\\.|\[[^\]\n]{0,80}\]){1,200}+/"
_BRACED = r"\{((?:[^{}]|\{[^{}]{0,200}\}){1,400}+)\}"
_TEMPLATE = r"`(?:[^`\\$]++|\\.|\$\{(?:[^{}`]|`[^`]{0,400}`|\{[^{}]{0,200}\}){0,400}+\}|\$)*+`?"
_NAME = r"(?P<name>\w+)"

PYTHON = Language(
    "python",
    _any(_HASH, _triple('"'), _triple("'"), _quoted('"'), _quoted("'")),
    hole=_BRACED,
    interpolates=r"[fF][\"']",
    function=rf"def +{_NAME}",
    indented=True,
)
JAVASCRIPT = Language(
    "javascript",
    # An apostrophe after a letter is prose, in JSX.
    _any(_SLASHES, _quoted('"'), r"'(?<!\w')(?:[^'\\\n]++|\\.)*+'?", _TEMPLATE, _REGEX),
    hole=rf"\${_BRACED}",
    interpolates=r".`",
    type_words=("class", "interface", "type"),
    bare_methods=True,
    generics=True,
)
GO = Language(
    "go",
    _any(_SLASHES, _quoted('"'), r"`[^`]*+`?", _CHARACTER),
    type_words=("type",),
    function=r"func ?(?:\((?P<receiver>[^()\n]{1,120})\) (?=\w+[(\[]))?(?P<name>\w*)(?:\[[^\]\n]{1,120}\])?",
)
RUST = Language(
    "rust",
    _any(_SLASHES, r'#(?<=r#)(#{0,8})".*?(?:"#\1|\Z)', r'"(?<=\br")[^"]*+"?', _multiline('"'), _CHARACTER),
    type_words=("struct", "trait", "type"),
    function=rf"fn +{_NAME}",
    semicolons=True,
    tail_value=True,
    generics=True,
)
JAVA = Language(
    "jvm",
    _any(_SLASHES, _triple('"'), _quoted('"'), _CHARACTER),
    type_words=("class", "interface", "record"),
    bare_methods=True,
    semicolons=True,
    type_first=True,
    generics=True,
    implicit_this=True,
)
KOTLIN = Language(
    "jvm",
    JAVA.literals,
    hole=rf"\${_BRACED}|\$(\w+)",
    interpolates=r'."',
    type_words=("class", "interface", "object"),
    function=rf"fun +(?:<[^>\n]{{1,80}}> *)?(?:(?P<receiver>[\w.?]{{1,80}}) *\.)?{_NAME}",
    generics=True,
    implicit_this=True,
)
CSHARP = Language(
    "csharp",
    _any(_SLASHES, _triple('"'), r'"(?:(?<=@")|(?<=@\$"))(?:[^"]++|"")*+"?', _quoted('"'), _CHARACTER),
    hole=_BRACED,
    interpolates=r'\$"',
    type_words=("class", "struct", "interface", "record"),
    bare_methods=True,
    semicolons=True,
    type_first=True,
    generics=True,
    implicit_this=True,
)
PHP = Language(
    "php",
    _any(
        _SLASHES,
        r"#(?!\[)[^\n]*",
        _multiline('"'),
        _multiline("'"),
        r"<<<['\"]?(\w++).*?(?:\n[ \t]*+\1\b|\Z)",
    ),
    hole=r"\{(\$[^{}]{1,200})\}|(?<=.)(\$\w+)",
    interpolates=r'."',
    type_words=("class", "interface", "trait"),
    function=r"function *&?(?P<name>\w*)",
    semicolons=True,
    type_first=True,
)
RUBY = Language(
    "ruby",
    _any(_HASH, _quoted('"'), _quoted("'"), r"<<[~-]['\"]?([A-Z_]++).*?(?:\n[ \t]*+\1\b|\Z)", _REGEX),
    hole=rf"#{_BRACED}",
    interpolates=r'.["<]',
    type_words=("class", "module"),
    function=r"def +(?:self\.)?(?P<name>\w+)[?!]?",
    indented=True,
    tail_value=True,
    implicit_this=True,
)
PRISMA = Language("prisma", _any(_SLASHES, _quoted('"')))
SQL = Language("sql", _any(r"--[^\n]*", r"/\*.*?(?:\*/|\Z)", r"'[^']*+'?"))

BY_SUFFIX = {
    "py": PYTHON,
    **dict.fromkeys(("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"), JAVASCRIPT),
    "go": GO,
    "rs": RUST,
    "java": JAVA,
    "kt": KOTLIN,
    "cs": CSHARP,
    "php": PHP,
    "rb": RUBY,
    "prisma": PRISMA,
    "sql": SQL,
}
