"""Parse a row filter, written as in SQL or in Python. Nothing in it is ever executed."""

import re
from collections.abc import Mapping
from typing import NoReturn

from mmdcli.errors import InputError
from mmdcli.records import record

MAX_DEPTH = 50
_TOKEN = re.compile(
    r"""\s*(?:(?P<number>[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?(?![\w.:-]))|(?P<word>[^\W\d][\w.]*)
    |'(?P<text>(?:[^']|'')*)'|"(?P<quoted>(?:[^"]|"")*)"|`(?P<name>[^`]*)`
    |(?P<sign><=|>=|==|!=|<>|&&|\|\||[=<>()\[\],&|~!]))""",
    re.VERBOSE,
)
_SAME = {"==": "=", "<>": "!=", "&": "and", "&&": "and", "|": "or", "||": "or", "~": "not", "!": "not"}
_SAME |= {"none": "null", "[": "(", "]": ")"}
_KEYWORDS = ("and", "or", "not", "in", "is", "null", "between", "true", "false")
_MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


@record
class Name:
    text: str


Value = float | str | bool


@record
class Compare:
    column: str
    operator: str  # =, <, <=, > or >=
    value: Value | Name


@record
class IsNull:
    column: str


@record
class Not:
    term: "Node"


@record
class Junction:
    word: str  # "and" or "or"
    terms: tuple["Node", ...]


Node = Compare | IsNull | Not | Junction


def parse(text: str, flag: str) -> Node:
    parser = _Parser(text, flag)
    node = parser.joined("or", 0)
    parser.expect("end", "'and', 'or' or the end")
    return node


def columns_of(node: Node) -> list[str]:
    match node:
        case Junction(_, terms):
            return [column for term in terms for column in columns_of(term)]
        case Not(term):
            return columns_of(term)
        case Compare(column, _, Name(other)):
            return [column, other]
    return [node.column]


def quoted_name(column: str) -> str:
    is_word = re.fullmatch(r"[^\W\d][\w.]*", column) and column.lower() not in (*_KEYWORDS, *_SAME)
    return column if is_word else f"`{column}`"


def quoted_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def renamed(text: str, names: Mapping[str, str]) -> str:
    """The same filter after its columns have got new names. The old ones are matched in any case."""
    new, used = {old.casefold(): name for old, name in names.items()}, columns_of(parse(text, "--rule"))

    def respelled(token: re.Match[str]) -> str:
        name = token["word"] or token["name"] or token["quoted"]
        if name not in used or name.casefold() not in new:
            return token[0]
        return token[0].removesuffix(token[0].lstrip()) + quoted_name(new[name.casefold()])

    return _TOKEN.sub(respelled, text)


class _Parser:
    def __init__(self, text: str, flag: str) -> None:
        self.text, self.flag, self.at = text.rstrip(), flag, 0
        self.tokens: list[tuple[str, str, int]] = []  # kind, text and position
        position = 0
        while match := _TOKEN.match(self.text, position):
            kind = str(match.lastgroup)
            word = _SAME.get(match[kind].lower(), match[kind].lower())
            is_syntax = kind == "sign" or (kind == "word" and word in _KEYWORDS)
            self.tokens.append((word if is_syntax else kind, match[kind], position))
            position = match.end()
        self.tokens.append(("end" if position == len(self.text) else "unknown", "", position))

    def fail(self, wanted: str) -> NoReturn:
        rest = self.text[self.tokens[self.at][2] :].strip()
        raise InputError(
            f"{self.flag}: expected {wanted} at {repr(rest[:40]) if rest else 'the end'}. "
            "Write a filter such as: origin = 'JFK' and day >= '2024-01-31' and `air time` > 60"
        )

    def accept(self, *kinds: str) -> str | None:
        kind = self.tokens[self.at][0]
        self.at += kind in kinds
        return kind if kind in kinds else None

    def expect(self, kind: str, wanted: str) -> None:
        if not self.accept(kind):
            self.fail(wanted)

    def joined(self, word: str, depth: int) -> Node:
        terms: list[Node] = []
        while not terms or self.accept(word):
            terms.append(self.joined("and", depth) if word == "or" else self.term(depth))
        return terms[0] if len(terms) == 1 else Junction(word, tuple(terms))

    def term(self, depth: int) -> Node:
        if depth > MAX_DEPTH:
            self.fail("fewer levels of brackets")
        if self.accept("not"):
            return Not(self.term(depth + 1))
        if self.accept("("):
            node = self.joined("or", depth + 1)
            self.expect(")", "a closing bracket")
            return node
        left = self.operand(quoted_is_name=True)
        if self.tokens[self.at][0] in _MIRRORED:
            terms = []
            while operator := self.accept(*_MIRRORED):  # 1 < x <= 5
                if isinstance(left, Name) and operator in ("=", "!=") and self.accept("null"):
                    return IsNull(left.text) if operator == "=" else Not(IsNull(left.text))
                right = self.operand(quoted_is_name=not isinstance(left, Name))
                terms.append(self.comparison(left, operator, right))
                left = right
            return terms[0] if len(terms) == 1 else Junction("and", tuple(terms))
        if not isinstance(left, Name):
            self.fail("a comparison")
        return self.test(left)

    def test(self, name: Name) -> Node:
        """What follows a column's name, other than a comparison's sign."""
        node: Node
        is_ = self.accept("is")
        negated = self.accept("not")
        if is_:
            word = self.accept("null", "true", "false") or self.fail("'null'")
            node = IsNull(name.text) if word == "null" else Compare(name.text, "=", word == "true")
        elif self.accept("in"):
            self.expect("(", "a list in brackets")
            values = [self.operand()]
            while self.accept(",") and self.tokens[self.at][0] != ")":
                values.append(self.operand())
            self.expect(")", "a closing bracket")
            node = Junction("or", tuple(Compare(name.text, "=", value) for value in values))
        elif self.accept("between"):
            low = Compare(name.text, ">=", self.operand())
            self.expect("and", "'and'")
            node = Junction("and", (low, Compare(name.text, "<=", self.operand())))
        elif negated:
            self.fail("'in' or 'between'")
        else:
            node = Compare(name.text, "=", True)
        return Not(node) if negated else node

    def comparison(self, left: Value | Name, operator: str, right: Value | Name) -> Node:
        if not isinstance(left, Name):
            left, operator, right = right, _MIRRORED[operator], left
        if not isinstance(left, Name):
            self.fail("a column's name in the comparison that ends")
        return (
            Not(Compare(left.text, "=", right)) if operator == "!=" else Compare(left.text, operator, right)
        )

    def operand(self, quoted_is_name: bool = False) -> Value | Name:
        text = self.tokens[self.at][1]
        match self.accept("number", "word", "name", "text", "quoted", "true", "false"):
            case "number":  # a long integer keeps its digits, as text
                return text.lstrip("+") if text.lstrip("+-").isdigit() and len(text) > 15 else float(text)
            case "word" | "name":
                return Name(text)
            case "text":
                return text.replace("''", "'")
            case "quoted":
                return Name(text.replace('""', '"')) if quoted_is_name else text.replace('""', '"')
            case "true" | "false":
                return text.lower() == "true"
        self.fail("a column, a number, or text or a date in quotes")
