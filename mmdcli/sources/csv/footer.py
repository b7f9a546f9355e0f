"""Find the line that a tool writes below a table."""

import re

ROW_COUNT = re.compile(
    rb"(?i)\s*\(?(?:(\d[\d,]*) (?:rows?|row\(s\)|records?)"
    rb"(?: (?:affected|selected|returned|exported|in set).*)?"
    rb"|(?:total )?(?:rows|records|row count|record count): *(\d[\d,]*))\)?\.?\s*"
)
PAGE = re.compile(
    rb"(?i)[ (-]*(?:page|p\.|seite|p\xc3\xa1gina|pagina) *\d+(?: *(?:of|/|von|de|di|sur|van) *\d+)?[ .)-]*"
)


def split_footer(rows: bytes, delimiter: str, width: int, starts_with_number: bool) -> tuple[bytes, bytes]:
    """The file's last rows without a footer, and the footer.

    A last line of one field may also be a row that was cut short. So other text than a count of rows or
    a page number is taken only if it is set apart, or has words where the rows have a number.
    """
    text = rows.rstrip(b"\r\n ")
    start = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
    before, line = text[:start], text[start:]
    is_known = ROW_COUNT.fullmatch(line) or PAGE.fullmatch(line)
    if is_known and (width > 1 or starts_with_number or line.startswith(b"(")):
        return before, line
    is_words = re.search(rb"[^\W\d]{3}", line) is not None and line.count(b'"') % 2 == 0
    set_apart = line.startswith((b"#", b"--", b"*")) or before.endswith((b"\n\n", b"\n\r\n", b"\r\r"))
    if (
        line.count(delimiter.encode()) < width - 1
        and is_words
        and (set_apart or (starts_with_number and _is_word(line)))
    ):
        return before, line
    return rows, b""


def stated_rows(footer: bytes) -> int | None:
    found = ROW_COUNT.fullmatch(footer)
    return int((found[1] or found[2]).replace(b",", b"")) if found else None


def _is_word(line: bytes) -> bool:
    return re.match(rb"\W*(?!NULL\b|null\b|None\b|NaN\b|nan\b)[^\W\d]{3}", line) is not None
