"""What reading the inputs found: columns left out, columns that differ in kind, and warnings."""

from mmdcli.facts import Fact
from mmdcli.report.sentences.templates import Words

IGNORED = {
    "id": "an identifier: nearly every row has its own value",
    "key": "a key: its values name rows that belong together",
    "object": "an object: its fields are columns of their own",
    "map": "a map: its keys vary from row to row",
    "text": "free text",
    "dates": "dates or times",
    "nested": "a nested type",
    "ragged": "lists of different lengths",
    "nameless": "a column with no name, such as a row index",
    "group": "it names the groups of --group",
    "by": "it names the periods of --by",
    "period": "it only tells the period",
    "slices": "it tells the two slices apart",
    "unsaved": "the saved baseline was built without it",
    "mismatch": "not the same kind of column in every input, or absent from one",
}
STRAYS = (
    "{file}, column {column}: {count:,} cell(s) among its numbers hold %s and count as missing. "
    "Name such words with --na, or pass --categorical."
)
TOTAL = "{file}: one row is labelled %s. If it sums the others, remove it or use --where."
THOUSANDS = "{file}: the {mark!r} in %s is read as marking thousands. For fractions, pass --decimal {mark}"
FRACTION = "{file}: %s is read as a fraction. If its point marks thousands, pass --decimal ,"


def _clash(fact: Fact) -> str:
    told = []
    for i, side in enumerate(fact.figures["sides"]):
        holds = {"nested": "a nested type", "empty": "nothing"}.get(side["nature"], side["nature"])
        if side["lengths"]:
            holds = f"lists of {' to '.join(f'{length:,}' for length in side['lengths'])} numbers"
        elif fact.examples and (word := fact.examples["words"][i]):
            holds = f"text (such as {word!r})"
        told.append(f"{holds} in {side['place']}")
    resized = all(len(side["lengths"]) == 1 for side in fact.figures["sides"])
    return f"{fact.columns[0]}: " + "the vectors' dimension changed: " * resized + " but ".join(told)


SENTENCES: dict[str, Words] = {
    **{f"ignored.{reason}": words for reason, words in IGNORED.items()},
    "column_ignored": lambda fact: f"{fact.columns[0]}: {IGNORED[fact.figures['reason']]}",
    "schema.absent": "{column}: in {having} but not in {lacking}",
    "schema.clash": _clash,
    "schema.absent_watched": "{column}: in {having} but not in {lacking}",
    "schema.renamed": "{column} seems to have been renamed to {new}",
    "read.nans": "{file}: NaN counts as missing, in {listed}.",
    "read.no_period_column": "{file} has no {column}, which only tells the period.",
    "read.other_files": "{file}: skipped {count:,} file(s) not named as tables, such as {first}.",
    "read.strangers": "{file}: skipped {count:,} file(s) with other columns, such as {first}.",
    "read.empty_files": "{file}: skipped {count:,} empty file(s), such as {first}.",
    "read.no_text": "no input is a text file, so {flags} changed nothing.",
    "read.by_position": "{file} has no header, so its columns are matched by position.",
    "read.respelled": "{file}: read {listed}, since the names differ only in spaces, underscores or hyphens.",
    "read.clusters": (
        "rows with the same {column} are alike, and the tables share hardly any {column}, so those rows are "
        "permuted together."
    ),
    "new_labels.ids": "{column}: nearly all of its values are new. For an id, pass --group {column}",
    "read.titles": "{file}: skipped {count} title row(s) above the header; --skip-rows overrides this.",
    "read.first_sheet": "{file}: read the sheet {sheet!r} and not {others}. Choose with #Sheet.",
    "read.error_cells": (
        "{file}: {count:,} error cell(s) such as #DIV/0! count as missing, the first in {first}."
    ),
    "read.unsaved_formulas": (
        "{file}: {count:,} formula(s) with no saved value count as missing, the first in {first}. "
        "Open the workbook in a spreadsheet program, and save it."
    ),
    "read.numeric_header": "{file}: its header holds numbers. If that row is data, pass --no-header.",
    "read.fraction": (FRACTION % "{number}", FRACTION % "a number with three decimals"),
    "read.thousands": (THOUSANDS % "{number}", THOUSANDS % "numbers"),
    "read.no_header": "{file}: its first row looks like the others, so it is read as data, not as a header.",
    "read.footer": ("{file}: skipped the footer {line!r}.", "{file}: skipped a footer of one line."),
    "read.miscounted": "{file}: its footer counts {stated:#row}, but it holds {count:,}. Some may be lost.",
    "read.repeated_header": (
        "{file}: the header is repeated among the rows, as when files are joined, and is read as data. "
        "Remove the repeats, or give the files as a folder or a glob."
    ),
    "read.strays": (STRAYS % "{words}", STRAYS % "values of another type"),
    "read.more_strays": "{file}: words among numbers also count as missing in {listed}.",
    "read.total": (TOTAL % "{label!r}", TOTAL % "as a total"),
    "read.blank_rows": "{file}: skipped {count:,} blank row(s).",
    "read.no_period": "{file}: {count:,} row(s) have no {column}, so they are in no period.",
}
