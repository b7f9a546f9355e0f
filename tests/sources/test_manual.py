"""The example of docs/sources.md runs, and the copy that it makes equals its original."""

import json
import re
import shlex
from pathlib import Path

from mmdcli.cli.main import run

PAGE = (Path(__file__).parents[2] / "docs" / "sources.md").read_text(encoding="utf-8")


def code(language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S))


def test_example(tmp_path, sample_data, monkeypatch, capsys):
    (tmp_path / "sample_data").symlink_to(sample_data)
    monkeypatch.chdir(tmp_path)
    exec(code("python"), {})
    assert run([*shlex.split(code("sh"))[1:], "--json"]) == (0, None)
    result = json.loads(capsys.readouterr().out)
    assert (result["rows"], result["overlap"]) == ({"baseline": 344, "current": 344}, 1)
