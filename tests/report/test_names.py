"""Whatever a column or a label is called, every format shows it as text."""

import io
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from junitparser import JUnitXml
from markdown_it import MarkdownIt
from prometheus_client.parser import text_string_to_metric_families
from rich.cells import cell_len
from rich.console import Console

from mmdcli.report import markdown, render
from mmdcli.report.plots import plot
from mmdcli.report.terminal import show
from mmdcli.report.text import printable

AWKWARD = [
    *(
        "price[usd]",
        "[red]x[/red]",
        "[/]",
        "<b>",
        "</title>",
        "]]>",
        "&amp;",
        "{{ 1 }}",
        "a|b",
        "\\|",
        "$x$",
        "$\\x$",
    ),
    *(
        "`",
        "``a`",
        '"',
        "'",
        "\\",
        "\\n",
        "*a*",
        "_a_",
        "~~a~~",
        "[a](b)",
        "![a](b)",
        "# a",
        "- a",
        "1. a",
        "---",
        "    a",
    ),
    *("\n", "\r\n", "\t", "\x1b[31m", "\x00", "\x0b", "\x9b", "\uffff", "\udc80", "\u2028", "\u202e"),
    *(":smile:", "@team", "#12", "距離", "e\u0301", "😀", '",b="', "}"),
]
names = st.lists(st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=2), min_size=1, max_size=3).map(
    "".join
)
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, [name for name, _ in attrs]))

    def handle_data(self, data):
        self.text += data


def check_terminal(made, name):
    for result in made.everything([name, "z"]):
        stream = io.StringIO()
        show(result, Console(file=stream, width=400))
        assert printable(name).strip() in stream.getvalue()
        for line in render(result, "table").split("\n"):
            assert line == printable(line) and cell_len(line) <= 80


def check_json(made, name):
    assert json.loads(render(made.comparison([name]), "json").encode())["columns"][0]["name"] == name


def check_markdown(made, name):
    for result, ordinary in zip(made.everything([name, "z"]), made.everything(["a", "z"]), strict=True):
        page, usual = (Page(MARKDOWN.render(render(each, "markdown"))) for each in (result, ordinary))
        assert [tag for tag in page.tags if tag[0] != "code"] == usual.tags
        assert printable(name) in page.text


def check_html(made, name):
    for result, ordinary in zip(made.everything([name, "z"]), made.everything(["a", "z"]), strict=True):
        page = Page(render(result, "html"))
        assert page.tags == Page(render(ordinary, "html")).tags
        assert printable(name) in page.text


def check_junit(made, name):
    (suite,) = JUnitXml.fromstring(render(made.comparison([name]), "junit").encode())
    assert printable(name) in [case.name for case in suite]


def check_prometheus(made, name):
    families = text_string_to_metric_families(render(made.comparison([name]), "prometheus").encode().decode())
    (sample,) = next(family for family in families if family.name == "mmdcli_column_effect").samples
    assert sample.labels == {"baseline": f"{printable(name)}.parquet", "column": printable(name)}


CHECKS = [check_terminal, check_json, check_markdown, check_html, check_junit, check_prometheus]


@pytest.mark.parametrize("check", CHECKS)
def test_every_awkward_name(made, check):
    for start in range(0, len(AWKWARD), 6):
        check(made, "".join(AWKWARD[start : start + 6]))


@pytest.mark.slow
@pytest.mark.parametrize("check", CHECKS)
@settings(max_examples=12)
@given(name=names)
def test_any_name(made, check, name):
    check(made, name)


@settings(max_examples=300)
@given(name=names, frame=st.sampled_from(["{}", "- {}", "### {}", "| {} |\n| --- |"]))
def test_escaped_markdown_reads_back_exactly(name, frame):
    (line,) = [
        token for token in MARKDOWN.parse(frame.format(markdown.escape(name))) if token.type == "inline"
    ]
    assert {token.type for token in line.children} <= {"text", "code_inline"}
    assert "".join(token.content for token in line.children) == printable(name)
    outside_code = " ".join(token.content for token in line.children if token.type == "text")
    assert not re.search(r":smile:|@team|#12|\$", outside_code)


@pytest.mark.slow
def test_plots_draw_names_as_they_are(made):
    chosen = ["$\\x$", "$x$", "<b>&amp;", "a\x00\x1b[31m\n", "距離", "\udc80"]
    for result in (made.comparison(chosen), made.matrix(chosen)):
        drawn = "".join(ElementTree.fromstring(plot(result, "svg")).itertext())
        assert all(printable(name) in drawn for name in chosen)
