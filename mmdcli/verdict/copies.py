"""What the rows' copies say of a comparison: overlap, near copies, repeats and the row counts."""

from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.records import record
from mmdcli.results.base import Sides
from mmdcli.results.sameness import Copies
from mmdcli.stats.near import near_copies
from mmdcli.stats.overlap import Overlap, exceeds, measure_overlap, share_of_groups
from mmdcli.stats.summary import Summary
from mmdcli.verdict.thresholds import Thresholds

DISTANCES, THOROUGH_DISTANCES = 1 << 20, 1 << 26  # to spend on near copies
NOTABLE = 0.01  # share of rows
MISLEADING = 0.1  # share of copies from which a p-value is noticeably too large
FEW_CHECKED = 400  # rows, which give a share to within 5 points
UNEVEN, THOROUGH_UNEVEN = 1.9, 1.05  # ratios of the row counts


@record
class Copied:
    overlap: Overlap
    share: float  # of the rows, that --max-overlap was held against
    copies: Copies
    notes: tuple[Fact, ...]
    warnings: tuple[Fact, ...]
    too_many: Fact | None  # for --max-overlap
    repeats: Fact | None  # one table repeats its rows more than the other does


def judge_copies(
    baseline: Summary, current: Summary, thresholds: Thresholds, routine: bool, in_groups: float | None
) -> Copied:
    """A `routine` check of a batch against a history gets only what is cheap, and what it does not know."""
    overlap, limit, thorough = measure_overlap(baseline, current), thresholds.max_overlap, thresholds.thorough
    near = None
    if thorough or (baseline.whole and not routine):
        near = near_copies(baseline, current, THOROUGH_DISTANCES if thorough else DISTANCES)

    over = limit is not None and exceeds(overlap, limit, baseline.rows)
    leaked = overlap.beyond_chance and overlap.share - overlap.by_chance >= NOTABLE
    shared = fact(
        "overlap",
        share=overlap.share,
        by_chance=overlap.by_chance,
        exact=overlap.exact,
        limit=limit,
        over=over,
    )
    notes, repeats = [shared] if leaked or thorough else [], None
    share, too_many, group = overlap.share, shared if over else None, None
    if limit is not None and thresholds.group is not None:
        exact = in_groups is not None
        in_groups = in_groups if exact else share_of_groups(baseline, current, thresholds.group)
        if in_groups is None:
            raise InputError(
                f"the saved baseline has no hashes of {thresholds.group}, which --max-overlap needs with "
                "--group; give the table itself"
            )
        figures = {"share": in_groups, "exact": exact, "limit": limit, "over": in_groups > limit}
        notes.insert(0, Fact("overlap.groups", (thresholds.group,), figures))
        if in_groups > limit or not over:  # rows that were copied into new groups leak too
            share, too_many, group = in_groups, notes[0] if in_groups > limit else None, thresholds.group
    if near and near.beyond_chance and near.share - near.by_chance >= NOTABLE:
        notes.append(fact("near_copies", share=near.share, by_chance=near.by_chance))
    if not routine:
        if overlap.surplus >= NOTABLE:
            repeats = fact("repeats.rows", before=overlap.repeated[0], after=overlap.repeated[1])
            notes.append(repeats)
        ratio = current.rows / baseline.rows
        if max(ratio, 1 / ratio) >= (THOROUGH_UNEVEN if thresholds.same_within else UNEVEN):
            notes.append(fact("row_counts", baseline=baseline.rows, current=current.rows, ratio=ratio))

    warnings = []
    if limit is not None and overlap.sampled:
        warnings.append(fact("overlap.sampled", rows=len(baseline.sample), of=baseline.rows))
    elif limit is not None and overlap.checked < min(FEW_CHECKED, current.rows):
        warnings.append(fact("overlap.rough", rows=overlap.checked))
    misleads = leaked and overlap.share - overlap.by_chance >= MISLEADING and overlap.share < 1
    if misleads and limit is None and not routine:  # a gate's p-value decides nothing
        warnings.append(fact("overlap.dependent", share=overlap.share))
    copies = Copies(
        0.0 if group else overlap.by_chance,
        overlap.checked,
        overlap.exact,
        limit,
        near.share if near else None,
        near.by_chance if near else None,
        Sides(*overlap.repeated),
        too_many is not None,
        group,
    )
    return Copied(overlap, share, copies, tuple(notes), tuple(warnings), too_many, repeats)
