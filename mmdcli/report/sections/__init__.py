"""The titles, tables and notes that the terminal, Markdown and HTML share, as raw, unescaped text."""

# ruff: noqa: F401

from mmdcli.report.sections.bandwidth import bandwidth_method, bandwidth_title, sweep
from mmdcli.report.sections.comparison import (
    EFFECT,
    causes,
    column_figures,
    columns,
    decided_by,
    examples,
    families,
    figures,
    more_columns,
    overruled,
    regions,
    verdict,
)
from mmdcli.report.sections.jobs import job_findings, job_reason, job_state, jobs, jobs_title, worst_first
from mmdcli.report.sections.operating import commands, log, mutes
from mmdcli.report.sections.ranking import (
    ranking_axis,
    ranking_method,
    ranking_remarks,
    ranking_tables,
    ranking_title,
)
from mmdcli.report.sections.refset import (
    backtest,
    incidents,
    refset_facts,
    refset_notice,
    refset_title,
    saved_columns,
)
from mmdcli.report.sections.rules import rules, saved_rules, suggested_rules
from mmdcli.report.sections.run import (
    compared,
    filtered,
    ignored,
    inputs,
    left_out,
    left_out_briefly,
    settings,
)
from mmdcli.report.sections.sameness import effect_bounds, effect_name, equivalence, paired
from mmdcli.report.sections.score import NEGATIVE, blocks, extremes, matrix, matrix_title, score_title
from mmdcli.report.sections.segments import labels, more_labels, target, where_tables
from mmdcli.report.sections.statistic import bound, estimate, method, quantity
from mmdcli.report.sections.table import Grid, more
from mmdcli.report.sections.timeline import periods, recent, traces, when
