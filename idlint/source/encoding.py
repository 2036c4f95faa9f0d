"""How bytes become text, for schemas and source alike.

A statistical detector cannot serve here. It picks one encoding for a whole file, and a dump is UTF-8 with
raw bytes in its strings.
"""

import codecs
import json
import re
from typing import NamedTuple

#: Bytes from the start of a file that `detect_encoding` needs.
HEAD_BYTES = 4096
#: The characters of Windows-1252 that Latin-1 lacks, by their byte.
WINDOWS_1252 = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0xA0)}


class Encoding(NamedTuple):
    codec: str
    #: The byte-order mark, if the file has one.
    mark: bytes

    @property
    def errors(self) -> str:
        """The error handler to decode with."""
        return "idlint-legacy" if self.codec == "utf-8" else "replace"


def detect_encoding(head: bytes) -> Encoding | None:
    """UTF-8, UTF-16 or UTF-32, by the standard library's test. None if the bytes are not text."""
    codec = json.detect_encoding(head).removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):
        codec += "-le" if head.startswith(codecs.BOM_LE) else "-be"
    if head.startswith(mark := "\ufeff".encode(codec)):
        return Encoding(codec, mark)
    # A dump may hold raw bytes in its strings, but not in its opening lines.
    text = head.decode(codec, "replace")[:512]
    has_controls = "\0" in text[:256] or len(re.findall(r"[\x00-\x08\x0e-\x19\x1c-\x1f]", text)) > 16
    # Any bytes pass for UTF-16, but code in it has a zero in most of its characters.
    is_noise = codec != "utf-8" and head.count(0) <= len(head) / 4
    return None if has_controls or is_noise else Encoding(codec, b"")


def _legacy(error: UnicodeError) -> tuple[str, int]:
    """Read the bytes that are not UTF-8 as Windows-1252, which holds the letters of Latin-1 too."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("latin-1").translate(WINDOWS_1252), error.end


codecs.register_error("idlint-legacy", _legacy)
