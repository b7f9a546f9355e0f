"""The segments that changed, the labels under --segment, and the answers under --target."""

from mmdcli.report import text
from mmdcli.report.sections.table import Grid, more
from mmdcli.results.comparison import Comparison, LabelResult

LABELS = (
    "P-values allow for the number of labels. Effect is the share of the label's rows that moved. "
    "A label with too few rows in either table is not tested."
)


def where_tables(result: Comparison, most: int) -> list[Grid]:
    """A table without rows is one that the run has no use for."""
    return [target(result), segments(result, most), labels(result, most)]


def segments(result: Comparison, most: int) -> Grid:
    rows = [
        (one.description, "" if one.share is None else text.percent(one.share), ", ".join(one.columns))
        for one in result.segments[:most]
    ]
    note = more(len(result.segments) - most, "segment")
    return Grid("Segments, worst first", ("where", "of current rows", "changed"), rows, "<><", note).filled()


def labels(result: Comparison, most: int) -> Grid:
    if (table := result.labels) is None:
        return Grid("", (), [], "")
    rows = [
        (
            _label(one, place),
            f"{one.rows.baseline:,}",
            f"{one.rows.current:,}",
            text.effect(one.effect),
            "" if one.p_value is None else text.p_value(one.p_value),
            _verdict(one),
            ", ".join(one.columns),
        )
        for place, one in enumerate(table.labels[:most], 1)
    ]
    headers = (table.column, "baseline", "current", "effect", "p-value", "verdict", "changed")
    note = ". ".join(filter(None, [more_labels(result, most).capitalize(), LABELS]))
    return Grid(f"Each {table.column}, worst first", headers, rows, "<>>>><<", note).filled()


def more_labels(result: Comparison, shown: int) -> str:
    hidden = result.labels.labels[shown:] if result.labels else ()
    drifted = sum(one.drift for one in hidden)
    return f"{more(len(hidden), 'label')}, {drifted or 'none'} with drift" if hidden else ""


def target(result: Comparison) -> Grid:
    if (found := result.target) is None:
        return Grid("", (), [], "")
    parts = {"the inputs": found.inputs, "the target": found.target, "their relation": found.relation}
    rows = [(name, text.p_value(answer.p_value), answer.message) for name, answer in parts.items()]
    shared = (
        f"The relation is tested on the {text.percent(found.shared)} of rows whose inputs both tables have."
    )
    return Grid(
        f"Target {found.column}",
        ("what", "p-value", "answer"),
        rows,
        "<><",
        shared * (0 < found.shared < 0.95),
    )


def _label(one: LabelResult, place: int) -> str:
    return "(missing)" if one.missing else f"label {place}" if one.label is None else text.label(one.label)


def _verdict(one: LabelResult) -> str:
    if one.p_value is None:
        return "new" if not one.rows.baseline else "gone" if not one.rows.current else "too few"
    return "drift" if one.drift else "ok"
