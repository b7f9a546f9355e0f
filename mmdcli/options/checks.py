"""Check raw options once, for the command line and the Python API alike, and make a `Settings`."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from mmdcli.errors import InputError
from mmdcli.methods import METHODS
from mmdcli.options.entry import COMMAND_NAMES, flag
from mmdcli.options.table import MAX_PERMUTATIONS, OPTIONS, Settings
from mmdcli.options.values import either


def resolve(command: str, options: Mapping[str, Any]) -> Settings:
    """Validate `options` (None means not given) and fill in the defaults of `command`."""
    for name, value in options.items():
        if name not in OPTIONS or value is not None:
            _check_name(command, name)
    given = {name: OPTIONS[name].parse(value) for name, value in options.items() if value is not None}
    settings = Settings(**_defaults(command, given) | given, given=frozenset(given))
    _check_ranking(command, settings)
    _check_method(command, settings)
    _check_kernel(command, settings)
    _check_level(settings)
    _check_combinations(command, settings)
    return settings


def repeatable(command: str, settings: Settings) -> dict[str, Any]:
    """JSON-ready options that, passed back with the same inputs, repeat the run."""
    return {
        name: option.value.plain(getattr(settings, name))
        for name, option in OPTIONS.items()
        if option.serves(command)
        and (option.reported == "always" or (option.reported == "given" and name in settings.given))
        and name not in unhonoured(settings.method)
    }


def unhonoured(method: str) -> set[str]:
    """The options that some methods honour, and this one cannot."""
    return {name for other in METHODS.values() for name in other.options} - {*METHODS[method].options}


def suggestion(word: str, known: Iterable[str]) -> str:
    """A "did you mean" clause, or nothing if no known word is close."""
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), list(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def _check_name(command: str, name: str) -> None:
    if name not in OPTIONS:
        known = [option.name for option in OPTIONS.values() if option.serves(command)]
        hint = suggestion(name, known) or f"; the options are {', '.join(known)}"
        raise InputError(f"unknown option {name!r}{hint}")
    if not OPTIONS[name].serves(command):
        owners = either(COMMAND_NAMES[other] for other in OPTIONS[name].commands.split())
        raise InputError(f"{COMMAND_NAMES[command]} does not take {flag(name)}; use it with {owners}")


def method_for(command: str, given: Mapping[str, Any]) -> str:
    """The method that these options name or imply."""
    usual = OPTIONS["method"].default_for(command)
    if "method" in given or not OPTIONS["method"].serves(command):
        return OPTIONS["method"].parse(given.get("method", usual))
    if given.keys() & {"select", "weights", "target_error"} or given.get("kernel") == "anisotropic":
        return "refset"
    if usual == "fused" and not given.keys() & {"kernel", "bandwidth", "scale", "estimator"}:
        return "fused"
    return "nystrom" if "size" in given else "auto"


def _defaults(command: str, given: Mapping[str, Any]) -> dict[str, Any]:
    command = "build" if COMMAND_NAMES[command].startswith("refset") else command  # they work on its file
    defaults = {name: option.default_for(command) for name, option in OPTIONS.items()}
    method = method_for(command, given)
    # Ten permutations beyond the critical value. `_check_level` refuses an alpha that is out of reach.
    enough = math.ceil(min(10 / given.get("alpha", defaults["alpha"]), MAX_PERMUTATIONS)) - 1
    if (metric := given.get("metric", "mmd")) != "mmd":
        defaults["estimator"] = "unbiased" if metric == "kid" else "biased"
    elif "against" in given:
        defaults |= {"estimator": "unbiased", "scale": "standard", "precision": "float32"}
    return defaults | {
        "method": method,
        "estimator": METHODS[method].estimator or defaults["estimator"],
        "precision": "float32" if method == "fused" else defaults["precision"],
        "permutations": max(defaults["permutations"], enough),
    }


def _check_ranking(command: str, settings: Settings) -> None:
    ranks, published = "against" in settings.given, settings.metric != "mmd"
    if command == "score" and "holdout" in settings.given and not ranks:
        raise InputError("--holdout needs the training table too; give that with --against")
    if not (ranks or published):
        return
    refused = {"size", "select", "weights", "target_error"}
    refused |= {"kernel", "bandwidth", "scale", "estimator"} if published else set()
    refused |= {"baseline_where", "current_where"} if ranks else set()
    usual = {"method": ("auto", "exact"), "device": ("cpu",), "by": (None, "file")}
    odd = [
        f"{flag(name)} {getattr(settings, name)}"
        for name in usual
        if getattr(settings, name) not in usual[name]
    ]
    for given in [*map(flag, sorted(settings.given & refused)), *odd]:
        mode = f"--metric {settings.metric}" if published else "--against"
        raise InputError(f"{given} does not apply with {mode}; drop one of them")


def _check_method(command: str, settings: Settings) -> None:
    method, usable = settings.method, OPTIONS["method"].choices_for(command)
    if method not in usable:
        raise InputError(f"--method {method} gives a verdict, not a score; use {either(usable)}")
    for name in sorted(settings.given & unhonoured(method)):
        others = either(other for other in usable if name in METHODS[other].options)
        raise InputError(
            f"{flag(name)} does not apply to the {method} method; drop it, or use --method {others}"
        )
    if settings.device != "cpu" and (settings.kernel == "anisotropic" or not METHODS[method].gpu):
        work = f"{method} method" if settings.kernel != "anisotropic" else "anisotropic kernel"
        others = either(other for other in usable if METHODS[other].gpu)
        raise InputError(f"the {work} runs on the CPU only; drop --device, or use --method {others}")
    if METHODS[method].estimator not in (None, settings.estimator):
        raise InputError(
            f"the {method} method's statistic is always {METHODS[method].estimator}; "
            f"drop --estimator {settings.estimator}, or use --method exact"
        )


def _check_kernel(command: str, settings: Settings) -> None:
    if settings.kernel not in (usable := OPTIONS["kernel"].choices_for(command)):
        raise InputError(f"--kernel {settings.kernel} has no bandwidth to choose; use {either(usable)}")
    if settings.kernel == "anisotropic" and settings.method != "refset":
        raise InputError("--kernel anisotropic needs reference points; use --method refset")
    if settings.kernel == "energy" and "bandwidth" in settings.given:
        raise InputError("--kernel energy has no bandwidth; drop --bandwidth, or use another kernel")


def _check_level(settings: Settings) -> None:
    if "permutations" in unhonoured(settings.method) or 1 / (1 + settings.permutations) <= settings.alpha:
        return
    cure = (
        f"use --permutations {math.ceil(1 / settings.alpha) - 1} or more, or leave it out"
        if settings.alpha >= 1 / MAX_PERMUTATIONS
        else f"use an alpha of {1 / MAX_PERMUTATIONS:g} or more"
    )
    raise InputError(
        f"{settings.permutations:,} permutations give no p-value below "
        f"{1 / (1 + settings.permutations):.3g}, so --alpha {settings.alpha:g} could never be reached; {cure}"
    )


def _check_combinations(command: str, settings: Settings) -> None:
    if settings.same_within is not None and "*" in dict(settings.tolerance):
        raise InputError(
            "--same-within is the overall tolerance too; drop --tolerance, or give it as COLUMN=X for a "
            "column's own margin"
        )
    if settings.same_within is not None and "sensitivity" in settings.given:
        raise InputError("--same-within does not use learnt limits; drop --sensitivity")
    if command == "build" and settings.by is None:
        for name in sorted(settings.given & {"keep", "sensitivity"}):
            raise InputError(
                f"{flag(name)} applies to a history of periods; add --by COLUMN:day or --by file"
            )
    if settings.timezone and ":" not in (settings.by or ""):
        raise InputError("--timezone says where periods are cut; add --by COLUMN:day, or another unit")
    if command == "test" and settings.keep and not settings.update:
        raise InputError("--keep applies when the batch is recorded; add --update")
    if settings.update and settings.same_within is not None:
        raise InputError(
            "--update records what the learnt limits judge, and --same-within sets them aside; drop one"
        )
    if settings.by is not None and command == "test":
        for name in sorted(settings.given & {"same_within", "segment", "target"}):
            raise InputError(
                f"{flag(name)} asks about all rows together; drop --by, or pick a period with --where"
            )
    elif settings.by is not None:
        for name in sorted(settings.given & {"baseline_where", "current_where"}):
            raise InputError(f"{flag(name)} needs two inputs, and --by splits one; use --where")
