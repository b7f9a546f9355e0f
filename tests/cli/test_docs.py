"""The manual's commands exit as it says, its links resolve, and what is generated is up to date."""

import re
import shlex
import shutil
import subprocess
import tomllib
from itertools import pairwise
from pathlib import Path

import pytest

from docs.make_reference import ROOT, generated_files
from mmdcli.cli.config import read_config

README, COMMANDS = ROOT / "README.md", ROOT / "docs" / "commands.md"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
MAIN_JOB = "mmdcli test sample_data/flights_january.parquet sample_data/flights_july.csv"

# The help has no room for exit codes. Its other examples exit with 0.
HELP_CODES = {
    "mmdcli test january.parquet july.csv -o report.html": 1,
    "mmdcli test january.parquet july.csv --same-within 0.1": 1,
    "mmdcli test january.parquet july.csv --tolerance 0.1": 1,
    "mmdcli test january.parquet july.csv --method exact --scale standard": 1,
}


def blocks(page, languages):
    return [body for language, body in FENCED.findall(page.read_text("utf-8")) if language in languages]


def commands(page):
    lines = "".join(blocks(page, ("sh", "bash"))).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith("mmdcli ")]


def runnable(page):
    """The page's commands on the sample data, and those on the files that such commands wrote."""
    known, lines = set(), []
    for line in commands(page):
        words = shlex.split(line, comments=True)
        inputs = [word for before, word in pairwise(words) if before not in ("-o", "--plot")]
        files = [word for word in inputs if re.search(r"\.(csv|parquet|refset|toml|xlsx)\b|/", word)]
        if files and all(name.startswith("sample_data/") or name in known for name in files):
            known.update(re.findall(r" -o (\S+)", line))
            lines.append(line)
    return lines


def stated_code(line):
    stated = re.search(r"# exit code (\d)$", line)
    return int(stated[1]) if stated else 0


def assert_exits(cli, line, code):
    ran = cli("", *shlex.split(line, comments=True)[1:])
    assert ran.code == code, f"{line}\n{ran.out}{ran.err}"
    return ran


def assert_page_runs(cli, page):
    for line in runnable(page):
        assert_exits(cli, line, stated_code(line))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text("utf-8")), re.M)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", FENCED.sub("", page.read_text("utf-8"))):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def test_generated_files_are_up_to_date():
    files = generated_files()
    stale = [path.name for path, text in files.items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "run: python -m docs.make_reference"
    assert set((ROOT / "man").iterdir()) <= set(files)


@pytest.mark.skipif(not shutil.which("man"), reason="needs man")
def test_man_formats_a_page_without_warnings(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    line = ["man", "--warnings", "-l", ROOT / "man" / "mmdcli-test.1"]
    ran = subprocess.run(line, capture_output=True, text=True)
    assert ran.stderr == ""
    assert "--tolerance X" in ran.stdout


@pytest.mark.slow
def test_the_readme_shows_what_the_main_job_prints(cli):
    line, shown = runnable(README)[0], blocks(README, ("text",))[0]
    assert line.startswith(MAIN_JOB)
    ran = assert_exits(cli, line, stated_code(line))
    assert (ran.out.splitlines()[0], ran.err) == (shown.splitlines()[0], "")


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=lambda page: page.name)
def test_commands_on_the_sample_data_exit_as_stated(cli, page):
    assert_page_runs(cli, page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_command_on_the_sample_data_goes_unrun(page):
    assert [line for line in commands(page) if "sample_data/" in line and line not in runnable(page)] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "right", "wrong"),
    [("", "", "  # exit code 1"), (" --rule 'body_mass_g < 0'", "  # exit code 1", "")],
)
def test_a_wrong_exit_code_is_noticed(cli, flags, right, wrong):
    line = f"mmdcli test sample_data/penguins.csv sample_data/penguins.csv --permutations 19{flags}"
    page = Path("page.md")
    page.write_text(f"```sh\n{line}{right}\n```\n")
    assert_page_runs(cli, page)
    page.write_text(f"```sh\n{line}{wrong}\n```\n")
    with pytest.raises(AssertionError, match="penguins"):
        assert_page_runs(cli, page)


@pytest.mark.slow
def test_the_examples_in_the_help_exit_as_expected(cli):
    lines = commands(COMMANDS)
    assert HELP_CODES.keys() <= set(lines)
    Path("mmdcli.toml").write_text(blocks(ROOT / "docs" / "recipes.md", ("toml",))[0])
    for line in sorted(lines, key=lambda line: "refset build" not in line):
        assert_exits(cli, line, HELP_CODES.get(line, 0))


def test_the_settings_example_is_valid():
    (text,) = blocks(COMMANDS, ("toml",))
    Path("mmdcli.toml").write_text(text)
    assert read_config("test", {}).values["tolerance"] == tomllib.loads(text)["tolerance"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    assert list(broken_links(page)) == []


def test_a_broken_link_is_noticed():
    page = Path("page.md")
    page.write_text("# A `title`?\n[a](#a-title) [b](page.md#a-title) [c](page.md#other) [d](gone.md)\n")
    assert list(broken_links(page)) == ["page.md#other", "gone.md"]


def test_the_readme_lists_every_page():
    text = README.read_text("utf-8")
    assert [page.name for page in PAGES if page != README and f"({page.relative_to(ROOT)})" not in text] == []
