"""The one list of the languages that idlint knows."""

from typing import NamedTuple


class Language(NamedTuple):
    name: str
    #: Languages of one family call each other, and share their libraries.
    family: str
    #: ast-grep's name for it. Empty for a language that is only searched as text.
    grammar: str = ""
    #: A block's last expression is its value.
    tail_value: bool = False
    #: A method names the fields of its class with no `this`.
    implicit_this: bool = False

    @property
    def is_program(self) -> bool:
        return self.family not in ("sql", "sqldelight", "prisma")


_SUFFIXES = {
    "py": Language("Python", "python", "python"),
    # This grammar also takes the type annotations that some JavaScript has.
    "js jsx mjs cjs": Language("JavaScript", "javascript", "tsx"),
    "ts mts cts": Language("TypeScript", "javascript", "typescript"),
    "tsx": Language("TypeScript", "javascript", "tsx"),
    "go": Language("Go", "go", "go"),
    "rs": Language("Rust", "rust", "rust", tail_value=True),
    "java": Language("Java", "jvm", "java", implicit_this=True),
    "kt": Language("Kotlin", "jvm", "kotlin", tail_value=True, implicit_this=True),
    "cs": Language("C#", "csharp", "csharp", implicit_this=True),
    "php": Language("PHP", "php", "php"),
    "rb": Language("Ruby", "ruby", "ruby", tail_value=True, implicit_this=True),
    "swift": Language("Swift", "swift", "swift", tail_value=True, implicit_this=True),
    "scala": Language("Scala", "scala"),
    "groovy": Language("Groovy", "groovy"),
    "dart": Language("Dart", "dart"),
    "ex exs": Language("Elixir", "elixir"),
    "c": Language("C", "c"),
    "cc cpp": Language("C++", "c"),
    "prisma": Language("Prisma", "prisma"),
    "sql": Language("SQL", "sql"),
    "sq": Language("SQLDelight", "sqldelight"),
}
_BY_SUFFIX = {suffix: language for suffixes, language in _SUFFIXES.items() for suffix in suffixes.split()}


def language_of(path: str) -> Language | None:
    _, dot, suffix = path.rpartition(".")
    # Compilers mind the case of an ending. Whatever runs SQL does not.
    return _BY_SUFFIX.get("sql" if suffix.lower() == "sql" else suffix) if dot else None
