"""The Python API as an editor, a type checker and the manual see it."""

import inspect
import re
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import mmdcli
from docs.make_reference import ROOT
from mmdcli.options import OPTIONS, resolve
from mmdcli.options.keywords import takes_options

FUNCTIONS = {
    "compare": "test",
    "score": "score",
    "select_bandwidth": "bandwidth",
    "build_refset": "build",
    "update_refset": "update",
}


@pytest.mark.parametrize(("name", "command"), FUNCTIONS.items())
def test_a_signature_has_the_commands_options_with_defaults_that_change_nothing(name, command):
    function = getattr(mmdcli, name)
    parameters = inspect.signature(function).parameters.values()
    defaults = {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
    assert set(defaults) == {name for name, option in OPTIONS.items() if option.serves(command)}
    assert all(p.annotation is not p.empty and p.kind is not p.VAR_KEYWORD for p in parameters)
    assert resolve(command, defaults) == resolve(command, {})
    assert "seed: The same inputs" in function.__doc__


@pytest.mark.slow
def test_the_manuals_examples_run():
    text = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)
    assert len(examples) >= 5
    exec("\n".join(examples), {})


@pytest.mark.slow
def test_a_type_checker_sees_options_and_results():
    pytest.importorskip("mypy")
    Path("mmdcli").mkdir()  # the stub alone, since the whole package takes long to check
    Path("mmdcli/__init__.pyi").write_text((ROOT / "mmdcli" / "__init__.pyi").read_text())
    lines = ["alpha=0.1, columns=['x'], method='exact'", "alpah=0.1", "alpha='x'", "method='exakt'"]
    Path("user.py").write_text("import mmdcli\n" + "".join(f"mmdcli.compare(1, 2, {x})\n" for x in lines))
    check = [sys.executable, "-I", "-m", "mypy", "--no-site-packages", "--ignore-missing-imports", "user.py"]
    out = subprocess.run(check, capture_output=True, text=True).stdout
    assert re.findall(r"^(\S+:\d+): error", out, re.M) == ["user.py:3", "user.py:4", "user.py:5"]


@takes_options("test")
def overflow_in_a_thread(**options):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(np.mean, np.full(2, 1e308)).result()


@pytest.mark.parametrize("action", ["always", "error"])
def test_numpys_warnings_reach_no_user_and_the_filters_are_left_as_they_were(action):
    with warnings.catch_warnings(record=True) as shown:
        warnings.resetwarnings()
        warnings.simplefilter(action)
        before = list(warnings.filters)
        assert overflow_in_a_thread() == np.inf
        assert (shown, warnings.filters) == ([], before)


def test_numpys_warnings_are_still_errors_in_these_tests():
    with pytest.raises(RuntimeWarning, match="overflow"):
        overflow_in_a_thread()


def test_the_command_line_shows_no_numpy_warning():
    script = (
        "import numpy, mmdcli, mmdcli.cli.main as cli;"
        "mmdcli.score = lambda *data, **options: print(numpy.full(2, 1e308).sum()) or exit(); cli.main()"
    )
    ran = subprocess.run([sys.executable, "-c", script, "score", "a", "b"], capture_output=True)
    assert (ran.stdout, ran.stderr) == (b"inf\n", b"")
