"""Warnings on how a statistic was computed."""

from collections.abc import Callable

from mmdcli.facts import Fact

_RESCALE = "use --scale standard or --scale rank to weigh columns alike"


def _dominant_column(fact: Fact) -> str:
    share = "over 99%" if fact.figures["share"] > 0.99 else f"{fact.figures['share']:.0%}"
    return (
        f"{fact.columns[0]} makes up {share} of the distance between rows, so changes in other columns may "
        f"go unseen; {_RESCALE}"
    )


def _tuning_advice(fact: Fact) -> str:
    flags = f"--bandwidth {fact.figures['bandwidth']:.4g}"
    for name, default in (("kernel", "gaussian"), ("scale", "none")):
        flags += "" if fact.figures[name] == default else f" --{name} {fact.figures[name]}"
    return (
        "This σ was picked because it makes these rows look most different, so testing the same rows with it "
        "raises too many false alarms. Tune on one part of the data and run `mmdcli test` on other rows with "
        f"`{flags}`. Or run `mmdcli test` with no flags: it tries several σ and allows for the choice."
    )


_LINEAR = (
    "so it used {used:,} random rows of each (of {baseline:,} and {current:,}); "
    "--method nystrom uses every row"
)
_MISSED = (
    "--target-error {target:g} was not met: at the cap of {size:,} points the audited error is {error:.2g} "
    "of MMD²; "
)

SENTENCES: dict[str, str | Callable[[Fact], str]] = {
    "dominant_column": _dominant_column,
    "unscaled": "{column} differs when tested alone (p = {p_value:.3g}), but under --scale none the columns "
    "with the largest numbers rule the distance between rows and can hide that; " + _RESCALE,
    "too_few": "{baseline:,} and {current:,} {units} are too few for a p-value below {smallest:.2g}, so the "
    "test cannot find drift at alpha {alpha:g}",
    "saved_sample": "the {method} method uses the saved sample: {used:,} of the baseline's {rows:,} rows",
    "paired_samples": "every row was paired, which decides; the p-value and MMD² are from random samples of "
    "{baseline:,} and {current:,} rows",
    "families_lacking": "the baseline's saved bins lack some families of tests ({families}), which were "
    "left out; build it again to gain them",
    "blind_bandwidth": "--bandwidth is far {side} the distances between rows (median {median:.3g}), so the "
    "test can see little; leave it out, or choose one with `mmdcli bandwidth`",
    "spare_points": "--size {size:,} is more than these rows need; {used:,} points were used",
    "few_landmarks": "{size:,} landmarks capture only {captured:.0%} of the kernel's variance, so MMD² may "
    "be well below the exact one; use --method nystrom with a larger --size, or a wider --bandwidth",
    "target_missed": _MISSED + "allow a larger error",
    "target_missed.saved": _MISSED + "rebuild the baseline with a larger --size",
    "linear_unpaired": "the linear method pairs the tables row for row, " + _LINEAR,
    "linear_memory": "the linear method holds its rows in memory, " + _LINEAR,
    "linear_too_few": "{used:,} rows a side are too few for the linear method to ever reach alpha {alpha:g}; "
    "use --method exact",
    "sweep_sample": "used a random {used:,} of the {rows:,} rows of {name}",
    "no_distance": "all rows used are the same, so there is no distance to take σ from; it is set to 1",
    "tuned_on_noise": "no σ clearly tells these inputs apart, so the tuned one may be no better than "
    "the median",
    "tuned_smallest": "the tuned σ is the smallest that was tried; a smaller one may have more power",
    "tuning_advice": _tuning_advice,
}
