"""Lay text out in lines that suit a terminal's width and encoding."""

from collections.abc import Sequence
from functools import cached_property

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.text import Text

from mmdcli.records import record
from mmdcli.report.sections import Grid
from mmdcli.report.text import printable

GAP = 2
_NARROWEST = 6  # a column of text is cut no further than this
_SPELLED = {
    "→": "->",
    "×": "x",
    "²": "^2",
    "σ": "sigma",
    "α": "alpha",
    "λ": "lambda",
    "ε": "epsilon",
    "τ": "tau",
    "≈": "~",
    "±": "+/-",
    "≤": "<=",
    "≥": ">=",
    "−": "-",
    "–": "-",
    "…": "...",
    "•": "*",
}


@record
class Screen:
    width: int
    encoding: str

    @cached_property
    def blocks(self) -> bool:
        """Whether block characters can be drawn."""
        return self._encodes("▁░█")

    def _encodes(self, text: str) -> bool:
        try:
            text.encode(self.encoding)
        except (UnicodeError, LookupError):
            return False
        return True

    def clean(self, raw: str) -> str:
        """Printable, and in this encoding. It comes before layout, because it changes widths."""
        text = printable(raw)
        if self._encodes(text):
            return text
        return "".join(
            char if self._encodes(char) else _SPELLED.get(char) or char.encode("unicode_escape").decode()
            for char in text
        )

    def cut(self, text: str, width: int) -> str:
        """Clean text, with its end cut off if it is wider than `width`."""
        if cell_len(text) <= width:
            return text
        dots = self.clean("…")
        return (set_cell_size(text, max(0, width - len(dots))).rstrip() + dots)[: max(0, width)]

    def name(self, raw: str, width: int) -> str:
        """Cut from the middle instead, since names tend to differ at their ends."""
        text = self.clean(raw)
        if cell_len(text) <= width:
            return text
        tail = set_cell_size(text[::-1], width // 2)[::-1].lstrip()
        return self.cut(text, width - cell_len(tail)) + tail

    def crop(self, line: Text) -> Text:
        line.rstrip()
        line.truncate(self.width)
        return line

    def wrap(self, raw: str, style: str = "", *, lead: Text | None = None, most: int = 20) -> list[Text]:
        """A paragraph of at most `most` lines, hanging from `lead`."""
        lead = lead or Text()
        indent = lead.cell_len if lead.cell_len <= self.width // 3 else 2
        rooms = [max(2, self.width - lead.cell_len), *[max(2, self.width - indent)] * (most - 1)]
        rest, lines = self.clean(raw), list[Text]()
        while rest and len(lines) < most:
            room = rooms[len(lines)]
            part = self.cut(rest, room) if len(lines) == most - 1 else _first_line(rest, room)
            rest = rest[len(part) :].lstrip(" ")
            lines.append(Text.assemble(" " * indent if lines else lead, (part, style)))
        return lines or ([lead] if lead else [])

    def flow(self, items: Sequence[str], indent: str = "  ") -> list[Text]:
        """Short items side by side, none split between lines."""
        lines: list[str] = []
        for item in map(self.clean, items):
            if lines and cell_len(f"{lines[-1]}   {item}") <= self.width:
                lines[-1] += f"   {item}"
            else:
                lines.append(indent + item)
        return [Text(line) for line in lines]

    def grid(self, table: Grid, styles: Sequence[str] = ()) -> list[Text]:
        """A header and one line a row. The widest columns of text give way until it fits."""
        rows = [[self.clean(value) for value in row] for row in (table.headers, *table.rows)]
        widths = [min(self.width, max(map(cell_len, column))) for column in zip(*rows, strict=True)]
        texts = [i for i, side in enumerate(table.align) if side == "<"]
        while texts and sum(widths) + GAP * (len(widths) - 1) > self.width:
            widest = max(texts, key=widths.__getitem__)
            if widths[widest] <= _NARROWEST:
                break
            widths[widest] -= 1
        lines = []
        for row, style in zip(rows, ["dim", *(styles or [""] * len(table.rows))], strict=True):
            cells = [self.name(row[0], widths[0]), *map(self.cut, row[1:], widths[1:])]
            lines.append(Text((" " * GAP).join(map(pad, cells, widths, table.align)), style))
        return lines


def pad(text: str, width: int, side: str = "<") -> str:
    space = " " * (width - cell_len(text))
    return text + space if side == "<" else space + text


def stack(*paragraphs: list[Text]) -> list[Text]:
    """The paragraphs that have any lines, with a blank line between them."""
    return [line for paragraph in paragraphs if paragraph for line in (Text(), *paragraph)][1:]


def _first_line(text: str, room: int) -> str:
    if cell_len(text) <= room:
        return text
    line = chop_cells(text[: 4 * room], room)[0] or text[0]
    at = text.rfind(" ", 1, len(line) + 1)
    return line[:at] if at > 0 else line
