"""Text files as people save them: any common encoding, any line ending."""

import codecs
import io
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from idlint.errors import IdlintError
from idlint.read.limits import LARGEST_TEXT_FILE

#: Characters read at a time.
CHUNK = 2**20

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_WINDOWS_1252 = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0xA0)}
_FROM_WINDOWS_1252 = {ord(character): byte for byte, character in _WINDOWS_1252.items()}


class BinaryFileError(IdlintError):
    """The file is not text in any encoding that idlint knows."""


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
    encoding, mark = _encoding(data[:4096], str(path))
    if encoding == "utf-8" and not _decodes(data, encoding):
        encoding = "cp1252" if _decodes(data, "cp1252") else "latin-1"
    newline = re.search(r"\r\n|\r|\n", data.decode(encoding, "replace"))
    return TextFormat(encoding, newline[0] if newline else "\n", mark)


def undecoded(text: str) -> bytes:
    """The likeliest bytes behind text that was binary data in its file."""
    single = text.translate(_FROM_WINDOWS_1252)
    return b"".join(each.encode("latin-1" if each <= "\xff" else "utf-8", "replace") for each in single)


def first_bytes(path: Path, name: str, size: int) -> bytes:
    with explained(name), path.open("rb") as file:
        return file.read(size)


@contextmanager
def _opened(path: Path, name: str | None) -> Iterator[io.TextIOWrapper]:
    with explained(name or str(path)), path.open("rb") as file:
        encoding, mark = _encoding(file.read(4096), name or str(path))
        file.seek(len(mark))
        with io.TextIOWrapper(file, encoding, "idlint-legacy" if encoding == "utf-8" else "replace") as text:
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


def _encoding(head: bytes, name: str) -> tuple[str, bytes]:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding, mark
    # Mostly-ASCII text in UTF-16 has a zero in every other byte.
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) <= len(head) / 50:
        return "utf-16-le" if odd > even else "utf-16-be", b""
    # A dump may hold raw bytes in its strings, but not in its opening lines.
    if b"\0" in head[:256] or len(_CONTROL.findall(head[:512])) > 16:
        raise BinaryFileError(f"{name} is a binary file, not text.")
    return "utf-8", b""


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True


def _legacy(error: UnicodeError) -> tuple[str, int]:
    """Read the bytes that are not UTF-8 as Windows-1252, which holds the letters of Latin-1 too."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("latin-1").translate(_WINDOWS_1252), error.end


codecs.register_error("idlint-legacy", _legacy)
