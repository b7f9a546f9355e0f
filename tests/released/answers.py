"""Run each release's scripts, and hold what they answer against what that release answered.

`python -m tests.released.answers` lists every difference, also those that a release is free to make.
With `record RELEASE`, it writes RELEASE.jsonl and any refset that is missing. That needs the release's code:

    git worktree add ../released dcd1481
    PYTHONPATH=../released:. python -P -m tests.released.answers record dcd1481
"""

import json
import math
import re
import shlex
import sys
import tempfile
from contextlib import chdir, redirect_stdout
from pathlib import Path

from mmdcli.cli.main import run
from tests.released import dcd1481, f64a728, tables

RELEASES = {"f64a728": f64a728, "dcd1481": dcd1481}
SETS = ("files", "metrics", "attributes", "measures")  # more may come, and none may go


def scripts(release):
    own = RELEASES[release]
    return {line: line for line in own.ON_TABLES + own.ON_SAVED_REFSETS} | {c.__name__: c for c in own.CALLS}


def recorded(release):
    return dict(map(json.loads, _record_of(release).read_text().splitlines()))


def _record_of(release):
    return Path(__file__).with_name(f"{release}.jsonl")


def answer(script):
    """In a folder that `tables.write` has filled."""
    for old in [*Path().glob("out.*"), *Path().glob("new.refset")]:
        old.unlink()
    if callable(script):
        result = script()
        names = [name for name in dir(result) if not name.startswith("_")]
        return {"attributes": names, "json": _short(json.loads(json.dumps(result.to_dict())))}
    for line in script.split(" && "):
        with open("stdout", "w", encoding="utf-8") as out, redirect_stdout(out):
            code, _ = run(shlex.split(line))
    text = Path("stdout").read_text("utf-8")
    return {
        "code": code,
        "prints": bool(text),
        "files": sorted(path.name for path in Path().glob("out.*")),
        "metrics": sorted(set(re.findall(r"^mmdcli_\w+", text, re.M))),
        "json": _short(json.loads(text)) if text.startswith("{") else None,
    }


def differences(old, new, free=None, path=""):
    """Where `new` lacks a key, has another type or, unless the path matches `free`, another value."""
    loose = bool(free and re.fullmatch(free, path))
    if loose and (old is None or (new is None and path == "json.detectable_effect")):
        return
    if _type(old) is not _type(new):
        yield f"{path}: {old!r} became {new!r}"
    elif isinstance(old, dict):
        for key, value in old.items():
            if key in new:
                yield from differences(value, new[key], free, f"{path}.{key}".lstrip("."))
            else:
                yield f"{path}.{key} is gone"
    elif path.endswith(("findings", "notes")):
        yield from _lost_findings(old, new, free, path)
    elif path.rpartition(".")[2] in SETS:
        yield from (f"{path}: {name} is gone" for name in old if name not in new)
    elif isinstance(old, list) and old and isinstance(old[0], dict) and "name" in old[0]:
        named = {item["name"]: item for item in new}
        for item in old:
            found = differences(item, named.get(item["name"]), free, path)
            yield from (f"{difference} ({item['name']})" for difference in found)
    elif isinstance(old, list):
        if len(old) != len(new) and not loose:
            yield f"{path}: {old!r} became {new!r}"
        for before, after in zip(old, new, strict=False):
            yield from differences(before, after, free, path)
    elif not loose and not _equal(old, new):
        yield f"{path}: {old!r} became {new!r}"


def _lost_findings(old, new, free, path):
    """They may be told otherwise, but an alert's column is still named, and a kind keeps its figures."""
    for before in old:
        alike = [one for one in new if (one["kind"], one["columns"]) == (before["kind"], before["columns"])]
        found = [list(differences(before, one, free, path)) for one in alike]
        yield from min(found, key=len, default=())
        if before["drift"] and not any({*one["columns"]} >= {*before["columns"][:1]} for one in new):
            yield f"{path}: nothing names {before['columns']}"


def _type(value):
    return float if type(value) is int else type(value)  # JSON has one kind of number


def _equal(old, new):
    """To within what single precision leaves of a difference of means."""
    return math.isclose(old, new, rel_tol=1e-4, abs_tol=2e-6) if isinstance(old, float) else old == new


def _short(value, key=""):
    """Seven digits, and one item of each list that only draws a picture."""
    if isinstance(value, dict):
        return {name: _short(item, name) for name, item in value.items()}
    if isinstance(value, list):
        drawn = key in ("points", "examples", "labels", "baseline", "current")
        return [_short(item) for item in (value[:1] if drawn else value)]
    return float(f"{value:.7g}") if isinstance(value, float) else value


def _record(release, folder):
    for name, script in RELEASES[release].REFSETS.items():
        if not (path := tables.FIXTURES / f"format{RELEASES[release].FORMAT}_{name}.refset").exists():
            assert answer(script.format(shlex.quote(str(path))))["code"] == 0
    tables.write(folder)
    answers = ([name, answer(script)] for name, script in scripts(release).items())
    _record_of(release).write_text("".join(json.dumps(one, separators=(",", ":")) + "\n" for one in answers))


def main():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        tables.write(Path(folder))
        if sys.argv[1:2] == ["record"]:
            return _record(sys.argv[2], Path(folder))
        for release in RELEASES:
            for name, old in recorded(release).items():
                for difference in differences(old, answer(scripts(release)[name])):
                    print(f"{name}\n    {difference}")


if __name__ == "__main__":
    main()
