"""The Export tab of the Compare page. Every file is made from the methods, metrics and options on the screen."""

from dataclasses import replace
from functools import partial

import streamlit as st

from mccf.dashboard.answer import show_blocks, show_table
from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.text import download
from mccf.experiments.comparison import Comparison
from mccf.experiments.predictions import prediction_frames
from mccf.experiments.scores import FIT_SECONDS, choose_columns
from mccf.report.compare.answer import command_block, report_html
from mccf.report.compare.question import Question
from mccf.report.compare.tables import results_table
from mccf.report.files import frames_as_bytes
from mccf.report.study.folds import folds_as_zip
from mccf.report.study.repeat import study_text


def export(question: Question) -> None:
    """Draw the downloads, the command that repeats the table, and a table for a paper."""
    _downloads(question)
    comparison = question.comparison
    if comparison.missing or comparison.missing_lists or comparison.earlier:
        st.caption("This command trains what is missing or out of date, and gives the finished table:")
    else:
        st.caption("This command gives the same table:")
    show_blocks([command_block(question)])
    st.caption(
        "So does the study file, with `mccf run study.toml --output results`. Add data sets to it for one table "
        "across them. It leaves out your own models and outside predictions."
    )
    _table_for_a_paper(question)


def _downloads(question: Question) -> None:
    comparison = question.comparison
    study = partial(study_text, comparison, question.config, question.metric_names)
    folds = partial(folds_as_zip, comparison.ratings, comparison.experiment.split)
    with st.container(horizontal=True):
        download("HTML report", partial(report_html, question), "report.html", "primary")
        download("Study file", study, "study.toml", "secondary")
        for kind, label in (("csv", "CSV"), ("parquet", "Parquet")):
            predictions = partial(_predictions_file, comparison, kind)
            download(f"Predictions as {label}", predictions, f"predictions.{kind}", "secondary")
        download("Folds, for other tools", folds, "folds.zip", "secondary")


def _predictions_file(comparison: Comparison, kind: str) -> bytes:
    return frames_as_bytes(prediction_frames(comparison), kind)


def _table_for_a_paper(question: Question) -> None:
    st.markdown("**A table for a paper**")
    comparison = question.comparison
    metrics = comparison.choose_metrics()
    labels = {metric.name: metric.label for metric in metrics} | {FIT_SECONDS: "Fit time"}
    featured = [metric.name for metric in metrics if metric.featured]
    names = widgets.pills("columns", "Columns", labels, [*featured, FIT_SECONDS], wrap=True)
    if names:
        table = results_table(comparison, question.config, choose_columns(comparison, names), with_criteria=False)
        show_table(replace(table, name="table"))
