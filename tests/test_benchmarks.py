"""The benchmarks reach into the package, so a moved name can break one unseen."""

import importlib
import pkgutil

import pytest

import benchmarks


@pytest.mark.slow
@pytest.mark.parametrize("name", [module.name for module in pkgutil.iter_modules(benchmarks.__path__)])
def test_a_benchmark_finds_what_it_imports(name):
    try:
        importlib.import_module(f"benchmarks.{name}")
    except ModuleNotFoundError as error:
        if error.name.partition(".")[0] in ("mmdcli", "benchmarks"):
            raise
        pytest.skip(f"needs {error.name}")
