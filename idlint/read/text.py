"""Text files as people save them: any common encoding, any line ending."""

import io
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from idlint.errors import IdlintError
from idlint.read.limits import LARGEST_TEXT_FILE
from idlint.source.encoding import HEAD_BYTES, WINDOWS_1252, Encoding, detect_encoding

#: Characters read at a time.
CHUNK = 2**20

_FROM_WINDOWS_1252 = {ord(character): byte for byte, character in WINDOWS_1252.items()}


class BinaryFileError(IdlintError):
    """The file is not text in any encoding that idlint knows."""


class DamagedTextError(IdlintError):
    """The file would be text, were it not for NUL bytes near its start."""

    reason = "this file has a NUL byte, so it was not read as text; remove the byte"

    def __init__(self, name: str, head: bytes) -> None:
        super().__init__(name, head)
        self.line = head.count(b"\n", 0, head.index(0)) + 1
        #: How the file starts, without them.
        self.head = head.replace(b"\0", b"").decode(errors="replace")

    def __str__(self) -> str:
        return f"{self.args[0]}:{self.line}: {self.reason}."


@dataclass(frozen=True, slots=True)
class TextFormat:
    """How a file is saved, so that an edit can be saved the same way."""

    encoding: str = "utf-8"
    newline: str = "\n"
    #: The byte-order mark, if it has one.
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.mark + text.replace("\n", self.newline).encode(self.encoding)


def read_text(path: Path, name: str | None = None) -> str:
    """A whole file, with `\\n` for every line end. Errors call it `name`."""
    with _opened(path, name) as text:
        if path.stat().st_size > LARGEST_TEXT_FILE:
            raise IdlintError(f"{name or path} is larger than {LARGEST_TEXT_FILE >> 20} MiB.")
        return text.read()


def read_chunks(path: Path, name: str | None = None, size: int = CHUNK) -> Generator[str, None, None]:
    """The same text as `read_text`, a piece at a time."""
    with _opened(path, name) as text:
        while chunk := text.read(size):
            yield chunk


def text_format(path: Path) -> TextFormat:
    with explained(str(path)):
        data = path.read_bytes()
    codec, mark = _encoding(data[:HEAD_BYTES], str(path))
    if codec == "utf-8":
        codec = next(c for c in (codec, "cp1252", "latin-1") if data.decode(c, "ignore").encode(c) == data)
    newline = re.search(r"\r\n|\r|\n", data.decode(codec, "replace"))
    return TextFormat(codec, newline[0] if newline else "\n", mark)


def undecoded(text: str) -> bytes:
    """The likeliest bytes behind text that was binary data in its file."""
    single = text.translate(_FROM_WINDOWS_1252)
    return b"".join(each.encode("latin-1" if each <= "\xff" else "utf-8", "replace") for each in single)


@contextmanager
def _opened(path: Path, name: str | None) -> Iterator[io.TextIOWrapper]:
    with explained(name or str(path)), path.open("rb") as file:
        encoding = _encoding(file.read(HEAD_BYTES), name or str(path))
        file.seek(len(encoding.mark))
        with io.TextIOWrapper(file, encoding.codec, encoding.errors) as text:
            yield text


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turns a failure to read the named file into one sentence."""
    try:
        yield
    except FileNotFoundError:
        raise IdlintError(f"{name} does not exist.") from None
    except OSError as error:
        raise IdlintError(f"{name} cannot be read: {(error.strerror or str(error)).lower()}.") from None


def _encoding(head: bytes, name: str) -> Encoding:
    if encoding := detect_encoding(head):
        return encoding
    if head.strip(b"\0") and not re.search(rb"[\x01-\x08\x0e-\x1f]", head):
        raise DamagedTextError(name, head)
    raise BinaryFileError(f"{name} is a binary file, not text.")
