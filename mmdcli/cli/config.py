"""Settings from mmdcli.toml, from [tool.mmdcli] in pyproject.toml, or from --config."""

from collections.abc import Callable
from dataclasses import field
from pathlib import Path
from typing import Any

from mmdcli.cli.flags import FLAGS
from mmdcli.errors import InputError
from mmdcli.options.checks import method_for, suggestion, unhonoured
from mmdcli.options.entry import COMMAND_NAMES
from mmdcli.options.values import either
from mmdcli.records import record

KEYS = {
    name: option for name, option in FLAGS.items() if name not in ("json", "save_to", "config", "no_config")
}
TABLES = {
    "": tuple(COMMAND_NAMES),
    "refset": tuple(name for name, words in COMMAND_NAMES.items() if words.startswith("refset")),
    **{words.replace(" ", "."): (name,) for name, words in COMMAND_NAMES.items()},
}
"""Each table, and the commands that it serves. A later table overrides an earlier one."""

JOBS = "jobs"  # the table that `run` reads
ADDED_UP = {"rule", "key"}  # one more rule must never switch the others off


@record
class Config:
    values: dict[str, Any] = field(default_factory=dict)
    note: str | None = None  # which file gave which of them


def read_config(command: str, flags: dict[str, Any], has_limits: Callable[[], bool] = lambda: True) -> Config:
    """The file's settings for `command` that apply to this run, and that `flags` do not override.

    `has_limits` says whether the run's baseline has learnt limits. It is asked only if that matters.
    """
    found = find_settings(flags)
    if found is None:
        return Config()
    path, document = found
    try:
        tables = checked_tables("", document)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return settings_for(command, path, tables, flags, has_limits)


def settings_for(
    command: str,
    path: str,
    tables: dict[str, dict[str, Any]],
    flags: dict[str, Any],
    has_limits: Callable[[], bool],
) -> Config:
    values: dict[str, Any] = {}
    for table, commands in TABLES.items():
        if command in commands:
            entries = tables.get(table, {}).items()
            values = overridden(
                values,
                {key: value for key, value in entries if len(commands) == 1 or _fits(command, key, value)},
            )
    # A flag beats its own key, and --method beats the keys that its method cannot honour.
    beaten = (flags.keys() - ADDED_UP) | (
        unhonoured(method_for(command, flags)) if "method" in flags else set()
    )
    values = {key: value for key, value in values.items() if key not in beaten}
    idle = unhonoured(method_for(command, values | flags)) - tables.get(command, {}).keys()
    if command == "build" and "by" not in values | flags:
        idle = {"keep", "sensitivity", "holidays"}
    elif command in ("test", "show") and "sensitivity" in values and not has_limits():
        idle.add("sensitivity")
    if command == "test" and not (values | flags).get("update"):
        idle.add("keep")
    values = {key: value for key, value in values.items() if key not in idle}
    return Config(values, f"settings from {path}: {', '.join(values)}" if values else None)


def overridden(values: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    both = {
        key: KEYS[key].parse(values[key]) + KEYS[key].parse(later[key])
        for key in ADDED_UP & values.keys() & later.keys()
    }
    return values | later | both


def unchecked(command: str, flags: dict[str, Any]) -> dict[str, Any]:
    """The shared keys and the command's own, even from a file that has a wrong one."""
    _, document = find_settings(flags) or ("", {})
    return document | (own if isinstance(own := document.get(command), dict) else {})


def find_settings(flags: dict[str, Any]) -> tuple[str, dict[str, Any]] | None:
    if flags.get("no_config"):
        if "config" in flags:
            raise InputError("--config and --no-config disagree; drop one")
        return None
    if "config" in flags:
        return flags["config"], _settings_in(flags["config"])
    if Path("mmdcli.toml").is_file():
        return "mmdcli.toml", _settings_in("mmdcli.toml")
    # Another project's pyproject.toml is not parsed, so a fault in it stops nothing here.
    if Path("pyproject.toml").is_file() and b"tool.mmdcli" in Path("pyproject.toml").read_bytes():
        return "pyproject.toml", _settings_in("pyproject.toml")
    return None


def _settings_in(path: str) -> dict[str, Any]:
    import tomllib

    try:
        document = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read the settings file {path}: {error.strerror}") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    if "tool" not in document and Path(path).name != "pyproject.toml":
        return document
    tools = document.get("tool", {})
    section = tools.get("mmdcli", {}) if isinstance(tools, dict) else None
    if not isinstance(section, dict):
        raise InputError(f"{path}: tool.mmdcli must be a table; start it with [tool.mmdcli]")
    return section


def checked_tables(table: str, entries: dict[str, Any], title: str = "") -> dict[str, dict[str, Any]]:
    """Check every table, also those of other commands, so that a slip shows on the first run.

    `title` is the table's name in the file, if that is not `table`.
    """
    tables: dict[str, dict[str, Any]] = {table: {}}
    for spelling, value in entries.items():
        key, inner = spelling.replace("-", "_"), f"{table}.{spelling}".lstrip(".")
        if inner == JOBS:
            continue
        if isinstance(value, dict) and inner and inner in TABLES:
            tables |= checked_tables(inner, value)
        else:
            _check_key(table, title or table, key, is_table=isinstance(value, dict))
            KEYS[key].parse(value)
            tables[table][key] = value
    return tables


def _check_key(table: str, title: str, key: str, is_table: bool) -> None:
    known = [name for name, option in KEYS.items() if any(map(option.serves, TABLES[table]))]
    if key in ("output", "plot") and len(TABLES[table]) > 1:
        raise InputError(
            f"each command would overwrite the same {key}; move the key to a table such as [test]"
        )
    if key in known:
        return
    if is_table:
        raise InputError(f"unknown table [{key}]{suggestion(key, [*TABLES, JOBS, 'tolerance'])}")
    if key in KEYS:
        owners = [f"[{COMMAND_NAMES[name].replace(' ', '.')}]" for name in KEYS[key].commands.split()]
        raise InputError(f"[{title}] does not take {key!r}; move it to {either(owners)}")
    hint = '; write format = "json"' if key == "json" else suggestion(key, known)
    raise InputError(f"unknown key {key!r}{hint or '; the keys are the long flags that --help lists'}")


def _fits(command: str, key: str, value: Any) -> bool:
    """Whether a key that several commands share is meant for this one."""
    if (command, key) == ("test", "by"):  # shared, it says how refsets are built, and asks for no timeline
        return False
    return KEYS[key].serves(command) and KEYS[key].parse(value) not in KEYS[key].lacks.get(command, ())
