"""A method fitted on all the ratings: the job that fits it, and the model once it is there."""

import streamlit as st

from mccf.dashboard.shared.activity import progress_with_cancel, watch
from mccf.dashboard.shared.navigation import link
from mccf.dashboard.shared.text import folded_warning, in_page_words, plain, problem
from mccf.dashboard.shared.workspace import Workspace
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.experiments.methods import MethodSpec
from mccf.jobs.store import ACTIVE, State, Status
from mccf.models.base import Model
from mccf.models.cost import check_can_fit, slow_fit_warning
from mccf.models.final import as_final
from mccf.models.leaks import leak_notice, withheld_attributes
from mccf.models.loading import load_model
from mccf.models.scoring import check_takes_new_users
from mccf.recommend.advisor import Advisor
from mccf.report.progress import format_duration
from mccf.storage.disk import discard
from mccf.storage.files import DamagedFile, file_version

DEFAULT_METHOD = "hybrid"


def advisor_or_button(
    space: Workspace, spec: MethodSpec, purpose: str = "A list", for_new_user: bool = False
) -> Advisor | None:
    """Return the fitted method's advisor, or else draw a button or a bar for its fit, or say why it can't fit."""
    try:
        check_can_fit(spec.model, space.ratings)
        if for_new_user:
            check_takes_new_users(spec.model)
    except MccfError as error:
        problem(error)
        return None
    (status,) = watch([space.fit_job(spec)], progress_with_cancel)
    if status.state not in (State.DONE, *ACTIVE):
        _offer_to_fit(space, spec, status, purpose)
    if status.diagnostics.get("dead"):
        st.warning(
            f"{plain(spec.label)}'s network stayed dead after all its restarts, so its answers are not to be trusted."
        )
    if "attributes" in spec.model.reads and (withheld := withheld_attributes(space.ratings)):
        st.caption(plain(leak_notice(withheld)))
    return open_advisor(space, spec, status)


def _offer_to_fit(space: Workspace, spec: MethodSpec, status: Status, purpose: str) -> None:
    label = plain(spec.label)
    takes = f"about {format_duration(2 + status.job.effort)}"
    with st.container(horizontal=True, vertical_alignment="center"):
        clicked = st.button(f"Fit {label} on all the ratings", type="secondary" if status.path else "primary")
        if status.state == State.FAILED:
            with folded_warning(f"{spec.label} did not finish"):
                problem(f"{spec.label} failed: " + status.detail)
                link("train", "Change its settings")
        elif slow := slow_fit_warning(spec.model, space.ratings, spec.label):
            with folded_warning(f"{spec.label} will take long", "hourglass_top"):
                st.warning(in_page_words(slow), icon=":material/hourglass_top:")
        elif status.path is None:
            st.markdown(f"{purpose} needs a model. {label} learns from the ratings once, in {takes}.")
        else:
            st.markdown(f"This model is from an earlier version. It still works, and a new fit takes {takes}.")
    if clicked:
        space.start([space.fit_job(spec)])
        st.rerun()


def open_advisor(space: Workspace, spec: MethodSpec, status: Status) -> Advisor | None:
    """Open the model that a job has stored. A damaged one is discarded, so that it can be fitted again."""
    if status.path is None:
        return None
    try:
        with st.spinner("Opening the model"):
            version = (space.version, file_version(status.path))
            return _advisor(space.ratings, type(spec.model), str(status.path), version)
    except DamagedFile:
        discard(status.path)
        st.rerun()


@st.cache_resource(max_entries=4, show_spinner=False)
def _advisor(_ratings: Ratings, _kind: type[Model], path: str, key: object) -> Advisor:
    return Advisor(as_final(load_model(path, _kind), _ratings), _ratings)
