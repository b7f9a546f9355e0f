"""Kernel two-sample tests for tables: did the distribution change, and where?"""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Each is loaded on first use, so that `mmdcli --help` does not pay for NumPy and Arrow.
# Type checkers read __init__.pyi, which `python -m docs.make_reference` writes from this.
_EXPORTS = {
    "api.compare": "compare",
    "api.score": "score",
    "api.bandwidth": "select_bandwidth",
    "api.refset": "build_refset load_refset Refset",
    "api.update": "update_refset",
    "api.decisions": "mute_refset accept_refset",
    "api.changing": "change_refset",
    "results.comparison": "Comparison ColumnResult FamilyResult RuleResult Witness",
    "results.score": "Score ScoreMatrix BandwidthChoice",
    "results.ranking": "Ranking Ranked",
    "results.refset": "RefsetDescription",
    "results.sameness": "Copying Equivalence BoundedEffect Copies",
    "results.base": "Ignored Bound",
    "findings": "Finding",
    "errors": "InputError",
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f"mmdcli.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'mmdcli' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
