"""A file's syntax tree. The file is parsed, and each node is made, when it is first asked for."""

import re
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import groupby, islice
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec, TypeVar, cast

from idlint.model.location import Location
from idlint.source.grammar import Syntax, syntax_of, types_of
from idlint.source.languages import Language
from idlint.source.names import pattern

if TYPE_CHECKING:
    from ast_grep_py import Rule, SgNode

_P = ParamSpec("_P")
_T = TypeVar("_T")
_LONGEST_EXCERPT = 400
_MOST_WRAPPERS = 16
_SILENT = (Syntax.COMMENT, Syntax.NOISE, Syntax.ANNOTATION)
_START = attrgetter("start")
_LINKS = (Syntax.MEMBER, Syntax.CALL, Syntax.INDEX)
#: With only one part, these stand for it.
_GROUPS = frozenset({Syntax.MEMBER, Syntax.ITEM, "expression_list", "tuple_expression", "pattern"})
_AS_BLOCK, _AS_ARGUMENTS = ("fn f(){", "}", "block"), ("fn f(){f(", ")}", "arguments")
_RUST_TEST = r"#\[(?:cfg\((?:any\(|all\()?test\b|(?:\w+::)?test\b)"


def kept(analyse: Callable[_P, _T]) -> Callable[_P, _T]:
    """Keeps a function's results for as long as its first argument, a file or a node of one, lives."""

    def lookup(*given: Any) -> _T:
        results = given[0].file.results
        if (analyse, given) not in results:
            results[analyse, given] = analyse(*given)  # type: ignore[call-arg]
        return cast(_T, results[analyse, given])

    return cast(Callable[_P, _T], lookup)


class File:
    def __init__(self, path: str, text: str, language: Language) -> None:
        self.path, self.text, self.language = path, text, language
        self.folder, self.family = path.rpartition("/")[0], language.family
        self.file = self
        self.results: dict[object, Any] = {}

    @cached_property
    def root(self) -> "Node":
        """Code that does not parse leaves nodes of the kind OTHER, around whatever could be made out."""
        grammar = self.language.grammar
        return Node(self, None, 0, len(self.text), "file", _parse(self.text, grammar) if grammar else None)

    @kept
    def at(self, offset: int) -> "Node":
        """The smallest node that holds an offset."""
        node = self.root
        while node.kind is not Syntax.NAME and (children := node.children):
            child = children[bisect_right(children, offset, key=_START) - 1]
            if not child.holds(offset):
                break
            node = child
        return node

    def mentions(self, word: str, start: int = 0, end: int | None = None) -> Iterator["Node"]:
        """Each name or keyword that is this word. A file whose text lacks it is not parsed."""
        text = self.text
        at = text.find(word, start, end) if word else -1
        while at >= 0:
            after = at + len(word)
            if not (text[at - 1 : at].isalnum() or text[after : after + 1].isalnum()):
                node = self.at(at)
                if (node.start, node.end) == (at, after) and (node.kind is Syntax.NAME or node.type == word):
                    yield node
            at = text.find(word, after, end)

    @cached_property
    def code(self) -> str:
        """The text with its comments and its strings blanked."""
        code, raw = list(self.text), self.root._raw
        for found in raw.find_all(any=_prose(self.language.grammar)) if raw else ():
            place = found.range()
            code[place.start.index : place.end.index] = re.sub(".", " ", found.text())
        return "".join(code)

    @cached_property
    def syntax_error(self) -> Location | None:
        """The first place that does not parse, or at which the parser had to make up a closing mark."""
        raw = self.root._raw
        found = raw.find(any=[{"kind": "ERROR"}, {"regex": "^$"}]) if raw and self.text.strip() else None
        start = min(found.range().start.index, len(self.text) - 1) if found else None
        return None if start is None else self.locate(start, start + 1)

    def is_comment(self, offset: int) -> bool:
        return self.at(offset).within(Syntax.COMMENT) is not None

    @kept
    def span(self, start: int, end: int) -> "Node":
        """A stretch of text that the grammar has no node for, as a name."""
        return Node(self, self.at(start), start, end, "identifier")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def locate(self, start: int, end: int) -> Location:
        number = bisect_right(self._line_starts, start)
        first = self._line_starts[number - 1]
        line = self.text[first : first + _LONGEST_EXCERPT + 1].partition("\n")[0]
        length = max(0, min(end, first + len(line)) - start)
        shown = line if len(line) <= _LONGEST_EXCERPT else ""
        last = bisect_right(self._line_starts, end - 1)
        stop = (last, end - self._line_starts[last - 1] + 1) if last > number else None
        return Location(self.path, number, start - first + 1, length, shown, stop)


class Item(NamedTuple):
    """An argument, or an item of a collection. `key` is empty for one that has only a position."""

    key: str
    value: "Node"
    spread: bool = False


class Node:
    # An application has some 100,000. Only those with a cached property get a dictionary.
    __slots__ = ("__dict__", "_raw", "_shift", "end", "file", "is_token", "kind", "parent", "start", "type")

    def __init__(
        self,
        file: File,
        parent: "Node | None",
        start: int,
        end: int,
        node_type: str,
        raw: "SgNode | None" = None,
        shift: int = 0,
    ) -> None:
        self.file, self.parent, self.start, self.end = file, parent, start, end
        #: The grammar's own name for it. For a keyword or a mark, its text.
        self.type = sys.intern(node_type)
        self.is_token = raw is not None and not raw.is_named() and node_type != "this"
        self._raw, self._shift = None if parent and raw and raw.is_leaf() else raw, shift
        self.kind = Syntax.OTHER if self.is_token else self._kind()

    def _kind(self) -> Syntax:
        kind = syntax_of(self.file.language.grammar, self.type)
        if kind is Syntax.CALL and self._raw and self.file.family == "ruby":
            return kind if self._raw.field("arguments") or self._raw.field("block") else Syntax.MEMBER
        is_subscript = self.type in ("call_expression", "directly_assignable_expression")
        return Syntax.INDEX if is_subscript and self.file.text[self.end - 1] == "]" else kind

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]

    @property
    def location(self) -> Location:
        return self.file.locate(self.start, self.end)

    def search(self, wanted: str) -> Iterator[re.Match[str]]:
        """The matches of a pattern in its text, with their offsets in the file."""
        return pattern(wanted).finditer(self.file.text, self.start, self.end)

    def holds(self, offset: int) -> bool:
        return self.start <= offset < self.end

    @cached_property
    def children(self) -> list["Node"]:
        """All of them, with keywords, marks and comments. Rust's tests, which share a file, are left out."""
        raw, shift = self._raw, self._shift
        if self.type == "token_tree" and self.parent and self.parent.type != self.type:
            # Rust's grammar leaves a macro's arguments as tokens. Most read as a call's, or as a block.
            head, tail, kind = _AS_BLOCK if self.text[0] == "{" else _AS_ARGUMENTS
            raw = _parse(head + self.text[1:-1] + tail, "rust").find(kind=kind)
            shift = self.start + 1 - len(head)
        found, is_test = [], False
        for child in raw.children() if raw else ():
            place = child.range()
            start, end = place.start.index + shift, place.end.index + shift
            node = Node(self.file, self, start, end, child.kind(), child, shift)
            is_test = is_test or (node.type == "attribute_item" and bool(re.match(_RUST_TEST, node.text)))
            if start < end and not is_test:
                found.append(node)
            is_test = is_test and node.kind in _SILENT
        return found

    @cached_property
    def parts(self) -> list["Node"]:
        """The children that mean something."""
        return [child for child in self.children if not child.is_token and child.kind not in _SILENT]

    def field(self, *names: str) -> "Node | None":
        """The child that has the first of these roles in the grammar."""
        for name in names:
            if self._raw and (found := self._raw.field(name)):
                start = found.range().start.index + self._shift
                return next((child for child in self.children if child.start == start), None)
        return None

    def after(self, *tokens: str) -> "Node | None":
        """The part that follows the first of these marks or keywords."""
        mark = next((child for child in self.children if child.is_token and child.type in tokens), None)
        return next((part for part in self.parts if part.start >= mark.end), None) if mark else None

    @property
    def following(self) -> "Node | None":
        """The next value in the same list or pair."""
        for node in (self, *islice(self.ancestors(), 3)):
            later = (part for part in (node.parent.parts if node.parent else ()) if part.start >= self.end)
            if found := next(later, None):
                return found.inner
        return None

    def ancestors(self) -> Iterator["Node"]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def within(self, kind: Syntax) -> "Node | None":
        """The innermost node of a kind that is, or holds, this one."""
        return self if self.kind is kind else next((n for n in self.ancestors() if n.kind is kind), None)

    def walk(self, *, into: Callable[["Node"], bool] = lambda _: True) -> Iterator["Node"]:
        """All the nodes below this one, in order. That is slow for a whole file: prefer `File.mentions`."""
        pending = self.children[::-1]
        while pending:
            yield (node := pending.pop())
            pending += node.children[::-1] if into(node) else ()

    @cached_property
    def inner(self) -> "Node":
        """This value without the brackets, casts and the like around it."""
        node = self
        for _ in range(_MOST_WRAPPERS):
            is_group = (node.type in _GROUPS or node.kind in _GROUPS) and len(node.parts) == 1
            if not (is_group or (node.kind is Syntax.WRAPPER and node.parts)):
                break
            node = node.field("value", "operand") or node.parts[0]
        return node

    @property
    def holder(self) -> "Node":
        """The expression or statement that this value is an operand, argument or item of."""
        passed = (Syntax.ARGUMENTS, Syntax.ITEM)
        return next((n for n in self.ancestors() if n.inner is n and n.kind not in passed), self.file.root)

    @cached_property
    def _link(self) -> "tuple[Node | None, Node | None]":
        if self.kind is Syntax.NAME:
            return None, self
        if self.kind not in _LINKS or not self.parts:
            return None, None
        if self.kind is Syntax.INDEX:
            return self.parts[0].inner, None
        heads = [part.inner for part in self.parts if part not in self._arguments]
        if len(heads) == 1 and heads[0].kind in (Syntax.NAME, Syntax.MEMBER):
            return heads[0]._link
        return (heads[-2], heads[-1]) if len(heads) > 1 else (next(iter(heads), None), None)

    @property
    def receiver(self) -> "Node | None":
        """The `a` of `a.b`, `a.b(c)`, `a[c]` and, where `a` is itself a call, `a(c)`."""
        return self._link[0]

    @property
    def label(self) -> "Node | None":
        """The `b` of `b`, `a.b`, `b(c)` and `a.b(c)`."""
        return self._link[1]

    @cached_property
    def name(self) -> str:
        return self.label.text.rstrip("!?") if self.label else ""

    @cached_property
    def chain(self) -> list["Node"]:
        """`a`, `a.b` and `a.b.c(d)`, for the last of them."""
        links = [self]
        while links[-1].receiver and len(links) < 80:
            links.append(links[-1].receiver)
        return links[::-1]

    @property
    def calls(self) -> list["Node"]:
        return [link for link in self.chain if link.kind is Syntax.CALL]

    @property
    def outermost(self) -> "Node":
        """The whole chain that this is a link or a label of."""
        node = self
        while (holder := node.holder).kind in _LINKS and (
            holder.receiver is node or (node.label and holder.label is node.label)
        ):
            node = holder
        return node

    @property
    def call(self) -> "Node | None":
        """For a name: the call of it, if it is called here."""
        holder = self.holder.holder if self.holder.kind is Syntax.MEMBER else self.holder
        return holder if holder.kind is Syntax.CALL and holder.label is self else None

    @cached_property
    def _arguments(self) -> list["Node"]:
        if self.kind is Syntax.INDEX:
            return self.parts[1:]
        given = (Syntax.ARGUMENTS, Syntax.COLLECTION, Syntax.FUNCTION, Syntax.STRING)
        # The first part is what is called, unless `new` stands before it.
        parts = (part for part in self.parts if part.start > self.start and self.kind is Syntax.CALL)
        return [part for part in parts if part.kind in given]

    @cached_property
    def items(self) -> list[Item]:
        """A call's arguments, with any block or initialiser after them, or a collection's items."""
        if self.kind in (Syntax.CALL, Syntax.INDEX) or self.type == "call_suffix":
            listed = (Syntax.ARGUMENTS, Syntax.COLLECTION)
            groups = self._arguments or (self.parts if self.kind is Syntax.ARGUMENTS else [])
            return [item for g in groups for item in (g.items if g.kind in listed else [Item("", g.inner)])]
        if self.kind not in (Syntax.ARGUMENTS, Syntax.COLLECTION):
            return []
        own = [part for part in self.parts if part.type not in ("for_in_clause", "if_clause")]
        items = set(own[self.type.endswith("struct_pattern") :])
        runs = groupby((c for c in self.children if c in items or c.type == ","), lambda c: c.is_token)
        return [self._item(list(run)) for is_comma, run in runs if not is_comma]

    def _item(self, run: list["Node"]) -> Item:
        first = run[0] if run[0].kind is Syntax.ITEM else run[0].inner
        is_initialiser = self.type == "initializer_expression" and first.kind is Syntax.BINDING
        is_pair = first.type == "infix_expression" and first.parts[1].text in ("to", "<-")
        if len(run) == 1 and first.parts and (first.kind is Syntax.ITEM or is_initialiser or is_pair):
            run = first.parts
            if len(run) == 1 and run[0].type == "infix_expression":
                return self._item(run)
        key, value = run[0].inner, run[-1].inner
        if value.kind is Syntax.SPREAD and value.parts:
            return Item("", value.parts[0].inner, spread=True)
        if value.type in ("method_definition", "object_assignment_pattern"):
            return Item(value.parts[0].text, value)
        is_short = first.type == "pair" or "shorthand" in first.type + value.type or "anonymous" in self.type
        return Item((key.name or key.text.strip("\"'`:")) if len(run) > 1 or is_short else "", value)

    @property
    def values(self) -> list["Node"]:
        return [item.value for item in self.items]

    def keyed(self, *keys: str) -> list["Node"]:
        return [item.value for item in self.items if item.key in keys]

    @property
    def operator(self) -> str:
        return next((child.type for child in self.children if child.is_token), "")


def _parse(text: str, grammar: str) -> "SgNode":
    from ast_grep_py import SgRoot

    return SgRoot(text, grammar).root()


@cache
def _prose(grammar: str) -> "list[Rule]":
    """Rules for a grammar's comments and strings. ast-grep refuses a kind that the grammar lacks."""
    rules: list[Rule] = []
    for kind in types_of(Syntax.COMMENT, Syntax.STRING):
        with suppress(RuntimeError):
            _parse("", grammar).find(kind=kind)
            rules.append({"kind": kind})
    return rules
