"""Convert text in any encoding to UTF-8. The guess and the decoding are a browser's: chardetng and webencodings."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import Any

import chardetng_py
import webencodings

from mccf.data.reading.counting import count_line_ends
from mccf.errors import MccfError
from mccf.messages import Message, Text

FORMATS = "Give CSV, TSV, Excel, SPSS, Stata, Parquet, JSON, an .inter file or a zip of one."
_NOT_TEXT = Message("It is not text that we can read.", FORMATS, Text("For other text, give {encoding}."))
_SAMPLE_BYTES = 2**16  # the guess is slow, and needs no more
_REST_OF_ACCENTED_LINE = re.compile(rb"[\x80-\xff][^\r\n]*")
_WEB_LABELS = {"cp874": "windows-874"}  # the one guess that chardetng_py spells as only Python does


class Transcoder:
    """Converts one file to UTF-8. With no `encoding`, the first lines that aren't ASCII decide it.

    `usual_encoding` is the one that the user gave for an earlier export. It stands in for any guess but Unicode.
    """

    def __init__(self, encoding: str | None, usual_encoding: str | None = None) -> None:
        self._given = encoding
        self._usual = usual_encoding
        self._decoder: Any = _named_decoder(encoding) if encoding else None
        self._line = 1

    @property
    def encoding(self) -> str:
        """The name of the encoding that is in use so far."""
        if self._given:
            return self._given
        if self._decoder and self._decoder.encoding:
            return self._decoder.encoding.name
        return "utf-8"

    @property
    def notes(self) -> list[str]:
        """A note if the encoding was guessed. Unicode proves itself, and needs none."""
        if self._given or self.encoding.startswith("utf-"):
            return []
        return [Message(f"The text was read as {self.encoding}.", Text("If names look garbled, give {encoding}."))]

    def pieces(self, stream: io.BufferedIOBase, size: int) -> Iterator[bytes]:
        """Yield the stream as UTF-8 with no byte-order mark, about `size` bytes at a time."""
        while piece := stream.read(size):
            piece += stream.readline(size)
            utf8 = self._transcoded(piece, is_last=False)
            self._line += count_line_ends(utf8)
            yield utf8.removeprefix(codecs.BOM_UTF8)
        tail = self._transcoded(b"", is_last=True)
        if tail:
            yield tail

    def _transcoded(self, piece: bytes, is_last: bool) -> bytes:
        if self._decoder is None and not piece.isascii():
            self._choose_decoder(piece)
        try:
            utf8 = self._decoder.decode(piece, is_last).encode() if self._decoder else piece
        except UnicodeError as error:
            raise MccfError(self._explain(error, piece)) from error
        if b"\0" in utf8:
            raise MccfError(_NOT_TEXT)
        return utf8

    def _choose_decoder(self, piece: bytes) -> None:
        guess = chardetng_py.detect(_sample(piece), allow_utf8=True)
        if self._usual and not guess.lower().startswith("utf"):
            self._given = self._usual
            self._decoder = _named_decoder(self._usual)
        else:
            self._decoder = webencodings.IncrementalDecoder(_WEB_LABELS.get(guess, guess), errors="strict")

    def _explain(self, error: UnicodeError, piece: bytes) -> str:
        if b"\0" in piece and not self._given and not self.encoding.startswith("utf-16"):
            return _NOT_TEXT
        line = self._line
        if isinstance(error, UnicodeDecodeError):
            line += count_line_ends(error.object[: error.start])
        return Message(
            f"On line {line}, its text is not valid {self.encoding}.", Text("Correct it, or give the right {encoding}.")
        )


def _named_decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "a".encode(encoding)  # this also refuses codecs that aren't for text, such as zip
        return codecs.getincrementaldecoder(encoding)("strict")
    except (LookupError, TypeError, ValueError) as error:
        raise MccfError(
            Text("{encoding} names {name!r}, which is not a text encoding.", name=encoding),
            "Try one like utf-8, cp1251 or gbk.",
        ) from error


def _sample(piece: bytes) -> bytes:
    """Return lines to guess from: whole, so that no character is cut, and not plain ASCII, which tells nothing."""
    sample = bytearray()
    searched = 0
    for match in _REST_OF_ACCENTED_LINE.finditer(piece):
        line_start = 1 + max(piece.rfind(mark, searched, match.start()) for mark in (b"\n", b"\r"))
        sample += piece[line_start : match.end()] + b"\n"
        searched = match.end()
        if len(sample) >= _SAMPLE_BYTES:
            break
    return bytes(sample)
