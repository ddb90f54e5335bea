"""The Recommend page's last tab: everyone's lists, the fitted models, and the commands that give the same."""

import shlex
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from mccf.dashboard.recommend.questions import Wishes
from mccf.dashboard.shared.text import download, plain
from mccf.data.attributes import filter_texts
from mccf.data.ids import as_text
from mccf.experiments.methods import MethodSpec
from mccf.recommend.advisor import Advisor
from mccf.report.files import frames_as_bytes
from mccf.report.repeat import data_words


def take_away(specs: dict[Advisor, MethodSpec], wishes: Wishes) -> None:
    st.caption(
        "Everyone's lists follow the ranking, the filters and the minimums, but not one person's weights. "
        "The command takes the model, and writes lists of any size."
    )
    for advisor, spec in specs.items():
        st.subheader(plain(spec.label), anchor=False)
        order = "-by-rating" if wishes.rank_by_for(advisor) == "rating" else ""
        lists_name = f"top-{wishes.k}-{spec.name}{order}"
        model_file = f"{spec.name}.mccf"
        with st.container(horizontal=True):
            for kind, label in (("csv", "CSV"), ("parquet", "Parquet")):
                make = partial(_everyone, advisor, wishes, kind)
                download(f"Everyone's top {wishes.k} as {label}", make, f"{lists_name}.{kind}", "secondary")
            download("The fitted model", partial(_model_bytes, advisor), model_file, "secondary")
        command = [*_command(advisor, spec, wishes, model_file), "--output", f"{lists_name}.parquet"]
        st.code(shlex.join(command), "bash", wrap_lines=True)


def _command(advisor: Advisor, spec: MethodSpec, wishes: Wishes, model_file: str) -> list[str]:
    command = ["mccf", "recommend", *data_words(advisor.ratings.spec), "--model", model_file, "--all"]
    if spec.reference != spec.name:
        command += ["--method", spec.reference]
    if wishes.rank_by_for(advisor) == "rating":
        command += ["--rank-by", "rating"]
    for condition in filter_texts(wishes.where):
        command += ["--where", condition]
    for criterion, least in wishes.minimums.items():
        command += ["--min", f"{criterion}={as_text(least)}"]
    if wishes.include_rated:
        command.append("--include-rated")
    return [*command, "--k", str(wishes.k)]


def _everyone(advisor: Advisor, wishes: Wishes, kind: str) -> bytes:
    return frames_as_bytes(advisor.everyone(**wishes.keywords(advisor)), kind)


def _model_bytes(advisor: Advisor) -> bytes:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        advisor.model.save(path := Path(folder) / "model.mccf")
        return path.read_bytes()
