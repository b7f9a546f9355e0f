"""The type stub and the reference in python.md, from the functions and classes that mmdcli exports."""

import dataclasses
import inspect
import re
from collections import defaultdict
from typing import Any

import mmdcli
from mmdcli.options import OPTIONS
from mmdcli.options.entry import COMMAND_NAMES

EXPORTS = {name: getattr(mmdcli, name) for name in mmdcli.__all__}
FUNCTIONS = {name: thing for name, thing in EXPORTS.items() if inspect.isfunction(thing)}
CLASSES = {name: thing for name, thing in EXPORTS.items() if inspect.isclass(thing)}


def stub() -> str:
    modules = defaultdict(list)
    for name, thing in CLASSES.items():
        modules[thing.__module__].append(name)
    definitions = "".join(f"{_definition(name, function)}: ...\n" for name, function in FUNCTIONS.items())
    lines = [
        "# Written by python -m docs.make_reference.",
        "import os",
        "from collections.abc import Callable, Iterable, Mapping",
        "from typing import Any, Literal",
        "",
        *(f"from {at} import {name} as {name}" for at in sorted(modules) for name in sorted(modules[at])),
        "",
        "__version__: str",
        "",
    ]
    return "\n".join([*lines, definitions])


def reference() -> str:
    parts = ["## Functions"]
    for name, function in FUNCTIONS.items():
        parts += [f"### {name}", f"```text\n{_definition(name, function)}\n```", _about(function)]
    parts += ["## Options", "| option | meaning |\n| --- | --- |"]
    for name, option in OPTIONS.items():
        first = next(command for command in COMMAND_NAMES if option.serves(command))
        parts[-1] += f"\n| `{name}` | {option.help_for(first, flag=False)} |"
    parts += ["## Classes", "[Outputs](outputs.md) explains the fields, which are also the keys of the JSON."]
    for name, thing in CLASSES.items():
        parts += [f"### {name}", *filter(None, [_about(thing), _members(thing)])]
    return "\n\n".join(parts) + "\n"


def _definition(name: str, function: Any) -> str:
    listed = "".join(f"    {parameter},\n" for parameter in _parameters(function))
    return f"def {name}(\n{listed}) -> {_type(inspect.signature(function).return_annotation)}"


def _parameters(function: Any) -> list[str]:
    texts: list[str] = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(text.startswith("*") for text in texts):
            texts.append("*")
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        texts.append(f"{stars}{parameter.name}: {_type(parameter.annotation)}{default}".replace("'", '"'))
    return texts


def _type(annotation: Any) -> str:
    """As it is written in source, whichever Python prints it."""
    text = re.sub(r"\b(typing|collections|mmdcli)\.(\w+\.)*", "", inspect.formatannotation(annotation))
    return re.sub(r"^Optional\[(.*)\]$", r"\1 | None", text)


def _about(thing: Any) -> str:
    text = inspect.cleandoc(thing.__doc__ or "").partition("\n\nOptions:")[0]
    return "" if text.startswith(f"{thing.__name__}(") else text  # a dataclass makes one up


def _members(thing: type) -> str:
    lines = []
    if thing.__module__.startswith(("mmdcli.results", "mmdcli.findings")):
        lines = [f"{field.name}: {_type(field.type)}" for field in dataclasses.fields(thing)]
    for name in ("to_dict", "describe", "save"):
        if method := getattr(thing, name, None):
            signature = inspect.signature(method)
            lines.append(
                f"{name}({', '.join(_parameters(method)[1:])}) -> {_type(signature.return_annotation)}"
            )
    return "\n".join(["```text", *lines, "```"]) if lines else ""
