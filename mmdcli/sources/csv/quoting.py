"""Bring the three ways to treat quotes to the standard one, in which a quote inside quotes is doubled.

Spark writes \" instead. PostgreSQL's COPY and many tab-separated files quote nothing, so that a quote is
text. A file shows its way only where it first has such a quote, which may be far down.
"""

import re

import numpy as np

from mmdcli.sources.csv.footer import ROW_COUNT

DOUBLED = rb'"[^"]*+(?:""[^"]*+)*+"'
ESCAPED = rb'"[^"\\]*+(?:\\[\s\S][^"\\]*+)*+"'
QUOTE = ord('"')
MIN_LOOSE_SHARE = 0.1  # of the fields that begin with a quote. Fewer are faults in a quoted file


class Quoting:
    """Follows one file from its start, through runs of text that each begin with a row."""

    def __init__(self, delimiters: str) -> None:
        self.delimiters = delimiters.encode()
        self.ends = self.delimiters + b"\r\n"
        self.inside = b"[^%s]" % re.escape(self.ends)
        self.escaped = False
        self.unquoted: bytes | None = None  # the delimiter, once quotes have proved to be text
        self.first_line: bytes | None = None

    def look(self, content: bytes) -> None:
        if self.first_line is None:
            self.first_line = re.split(rb"[\r\n]", content.lstrip(b"\r\n"), maxsplit=1)[0]
        if self.unquoted or b'"' not in content:
            return
        lines = content[: max(content.rfind(b"\n"), content.rfind(b"\r")) + 1]
        if not self.escaped and b'\\"' in lines:
            self.escaped = self._reach(lines, ESCAPED) > self._reach(lines, DOUBLED)
        marks = [mark for mark in (b"\t", b"|") if mark in self.delimiters and mark in self.first_line]
        if marks and not self.escaped and not self.is_plain(lines):
            self.unquoted = next((mark for mark in marks if self._is_unquoted(lines, mark)), None)

    def masked(self, content: bytes) -> bytes:
        """As long as it was, without the quotes that neither open nor close a field."""
        if self.unquoted:
            return content.replace(b'"', b"_")
        return content.replace(b"\\\\", b"__").replace(b'\\"', b"__") if self.escaped else content

    def standard(self, rows: bytes) -> bytes:
        if self.unquoted and b'"' in rows:
            inside = b"[^%s\r\n]" % re.escape(self.unquoted)
            return re.sub(rb'(?<!%s) *"%s*' % (inside, inside), lambda field: _quoted(field[0]), rows)
        if self.escaped and b"\\" in rows:
            return re.sub(rb"(?<!%s) *%s" % (self.inside, ESCAPED), _unescaped, rows)
        return rows

    def _reach(self, lines: bytes, field: bytes) -> int:
        """How far the text is flawless, if quoted fields are written in this way."""
        ends = re.escape(self.ends)
        found = re.match(rb'(?:\xef\xbb\xbf)?(?:(?: *+%s *+|[^"%s]*+)[%s])*+' % (field, ends, ends), lines)
        return found.end() if found else 0

    def is_plain(self, lines: bytes) -> bool:
        """Quotes pair up around whole fields on one line each. A quick screen, which most files pass."""
        codes = np.frombuffer(lines, np.uint8)
        quotes = np.flatnonzero(codes == QUOTE)
        opens, closes = quotes[::2], quotes[1::2]
        is_edge = np.zeros(256, bool)
        is_edge[[*self.ends, QUOTE]] = True
        if len(quotes) % 2 or not (is_edge[codes[opens - 1]].all() and is_edge[codes[closes + 1]].all()):
            return False
        return not (np.searchsorted(quotes, np.flatnonzero(codes == ord("\n"))) % 2).any()

    def _is_unquoted(self, lines: bytes, mark: bytes) -> bool:
        """Every line is a whole row as it stands, and quotes that begin a field often fail to end it."""
        width = (self.first_line or b"").count(mark)
        if any(
            line.count(mark) != width and line and not ROW_COUNT.fullmatch(line)
            for line in lines.splitlines()
        ):
            return False
        inside = b"[^%s\r\n]" % re.escape(mark)
        whole = rb'((?:[^"\r\n]|"")*+" *(?!%s))?' % inside
        fields = re.findall(rb'(?<!%s) *+"%s%s*' % (inside, whole, inside), lines)
        return fields.count(b"") > MIN_LOOSE_SHARE * len(fields)


def stray_quote(rows: bytes, delimiter: str) -> tuple[int, int] | None:
    """A field that only a quote in the middle of a later line would close."""
    inside = b"[^%s\r\n]" % re.escape(delimiter.encode())
    fields = re.finditer(rb"(?<!%s) *+%s( *+%s)?" % (inside, DOUBLED, inside), rows)
    return next((f.span() for f in fields if f[1] and (b"\n" in f[0] or b"\r" in f[0])), None)


def _quoted(text: bytes) -> bytes:
    return b'"%s"' % text.replace(b'"', b'""')


def _unescaped(field: re.Match[bytes]) -> bytes:
    if b"\\" not in field[0]:
        return field[0]
    return _quoted(re.sub(rb'\\(["\\])', rb"\1", field[0].lstrip()[1:-1]))
