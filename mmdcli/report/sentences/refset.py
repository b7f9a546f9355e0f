"""Warnings on a saved refset."""

from mmdcli.report.sentences.templates import Words

_LACKS = "the saved baseline was made without {parts}, so its tests see less than they could; "
_WHERE = "the baseline holds only rows where {where}"

SENTENCES: dict[str, Words] = {
    "refset.lacks": _LACKS + "`mmdcli refset build` makes a complete one",
    "refset.few_periods": "the limits were learnt from only {periods} periods, so they are wide and rough; "
    "{enough} or more make a better gate",
    "refset.thinned": "to fit in {megabytes:,.0f} MB the baseline keeps only {rows:,} sampled rows; "
    "--exclude columns of long labels to keep more",
    "refset.too_old": "--keep {keep} dropped {periods:#period} of the new data, as the others are newer",
    "refset.split_groups": "the saved baseline holds a sample of its rows, which splits its groups, so the "
    "p-values may be too small; the learnt limits are not affected",
    "refset.filtered": "the batch was filtered like the baseline, to rows where {where}; "
    "give --where to choose other rows",
    "refset.unfit_filter": _WHERE + ", which finds no rows to test in the batch, so all of it was tested",
}
