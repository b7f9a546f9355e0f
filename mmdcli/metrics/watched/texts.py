"""Free text: its length, its characters, its case and its words."""

import re

import pyarrow.compute as pc

from mmdcli.metrics.watched.keys import lengths
from mmdcli.metrics.watched.values import Measured, Values

READ_CHARACTERS = 1_000  # of each text, for its words
CHARACTERS = {
    "digits": "[0-9]",
    "spaces": r"\s",
    "punctuation": r"\pP",
    "line breaks or control characters": r"\p{Cc}",
    "letters beyond ASCII": r"[^\PL\x00-\x7f]",
    "markup": r"</?[a-zA-Z][^<>]*>|&(?:[a-z]+|#[0-9]+);",
    "badly decoded characters": r"\x{fffd}|[ÃÂ][\x{80}-\x{bf}]|â€",
}
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese: pairs of characters
_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_WORD = re.compile(rf"\b[^\W\d_{_UNSPACED}]{{2,30}}\b")  # numbers in a text are often dates and ids


def measure_texts(values: Values) -> Measured:
    def having(pattern: str) -> str:
        return f"(?s).*(?:{pattern}).*"

    upper, lower = (values.matching(having(pattern)) for pattern in (r"\p{Lu}", r"\p{Ll}"))
    cases = {"capitals": upper & ~lower, "small letters": lower & ~upper, "mixed case": upper & lower}
    characters = {name: values.matching(having(pattern)) for name, pattern in CHARACTERS.items()}
    unnumbered = pc.replace_substring_regex(values.text, "[0-9]+", "9")  # an id in a text grows by itself
    return Measured(
        {
            "type": values.types(),
            "length": values.tally_numbers(lengths(unnumbered)),
            "characters": values.tally_flags(characters),
            "case": values.tally_flags(cases),
            "words": values.tally_each(map(_words, values.words)),
        }
    )


def _words(text: str) -> list[str]:
    text = text[:READ_CHARACTERS].lower()
    return list(dict.fromkeys(_WORD.findall(text) + ([] if text.isascii() else _PAIR.findall(text))))
