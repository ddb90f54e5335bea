"""The Online page's choice of log: the catalogue's and the uploaded ones, and how each is read."""

from pathlib import Path

import streamlit as st

from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.launch import queue
from mccf.dashboard.shared.public_data import offer
from mccf.dashboard.shared.text import notice, option_label, options_named, plain, without_advice
from mccf.data.datasets import catalogue
from mccf.data.reading.files import Upload
from mccf.data.reading.options import DATE_ORDERS, NO_COLUMN
from mccf.errors import MccfError, NoOverallRating
from mccf.jobs.job import REPLAY
from mccf.online import demo
from mccf.online.applicable import check_for_format
from mccf.online.kept import KeptLog, keep_log, kept_logs, remove_log
from mccf.online.reading import OPTIONAL_ROLES, ROLES
from mccf.online.source import OPTIONS, EventSource, from_ratings, holds_ratings, open_events, ratings_options
from mccf.storage.files import file_version

_UPLOAD = "Upload a log"
_OF_ONE_LOG = ["success", "log "]  # the threshold, and the fields' names in the URL
_FIELDS = [f"log {option}" for option in OPTIONS]
_USE_THE_DATA_PAGE = "Upload it on the Data page, which can settle this, and then choose it here."


def choose_log() -> EventSource | None:
    entries = catalogue.entries(events=True)
    uploads = kept_logs()
    labels = {name: name for name, entry in entries.items() if entry.present or name == "ednet"}
    labels |= {key: log.title for key, log in uploads.items()}
    labels[_UPLOAD] = _UPLOAD
    with st.sidebar:
        name = widgets.select("log", "Event log", labels, help="Ratings with dates are a log too.", resets=_OF_ONE_LOG)
    if url.value("log") not in (None, name):
        return None  # the address names a log that is not here, and the page says so
    if name == _UPLOAD:
        _take_upload()
        return None
    try:
        return _open_upload(uploads[name]) if name in uploads else _open_entry(entries[name])
    except NoOverallRating:
        raise
    except MccfError as error:
        raise MccfError(for_this_page(str(error))) from error


def for_this_page(message: str) -> str:
    """The message without its advice to use options that this page has no field for."""
    lacking = options_named(message) - set(OPTIONS)
    if not lacking:
        return message
    shown = " ".join(without_advice(line, OPTIONS) for line in message.splitlines())
    for option in lacking:
        shown = shown.replace(f"`{option}=`", option.replace("_", " "))
    return f"{shown} {_USE_THE_DATA_PAGE}"


def _take_upload() -> None:
    label = "A row an event: user, item and an outcome of 0 or 1. A skill and a timestamp are used if given."
    file = st.file_uploader(label)
    st.caption("It is kept in the cache until you remove it here.")
    if file is not None:
        log = keep_log(Upload(file.name, file.getvalue()))
        url.update({"log": [log.key]}, _OF_ONE_LOG)
        st.rerun()


def _open_entry(entry: catalogue.Entry) -> EventSource | None:
    if entry.name == "demo":
        st.caption(f":orange-badge[demo] {demo.CREDIT}")
        _say_not_used("success", *_FIELDS)
        return _named_source(entry.name, None, {}, None)
    if entry.path is None:
        if offer(entry.name):
            st.rerun()
        return None
    st.caption(plain(entry.credit))
    if entry.path.name == "answers.csv":
        _say_not_used("success")
        return _named_source(entry.name, None, _reading_fields(entry.name, entry.path), _version(entry.path))
    _say_not_used(*_FIELDS)
    return _named_source(entry.name, _threshold(), {}, _version(entry.path))


def _open_upload(log: KeptLog) -> EventSource:
    _offer_removal(log)
    options = _reading_fields(log.title, log.path)
    check_for_format(log.title, log.path, options)
    is_ratings = _holds_ratings(log.title, log.path, options, _version(log.path))
    if not is_ratings:
        _say_not_used("success")
    threshold = _threshold() if is_ratings else None
    return _kept_source(log.title, log.path, options, is_ratings, threshold, _version(log.path))


def _say_not_used(*names: str) -> None:
    """Point out the choices in the address that this log has no field for."""
    for name in names:
        if url.value(name) is not None:
            notice(f"The address sets “{name}”, which doesn't apply to this log, so it is left out.")


def _offer_removal(log: KeptLog) -> None:
    with st.sidebar.popover("Remove this log", icon=":material/delete:", key=f"remove {log.key}"):
        st.markdown(f"This deletes the kept copy of {plain(log.title)} and its replays. Your own file stays.")
        if st.button("Remove it", key=f"really remove {log.key}"):
            store = queue().store
            store.clear([job for job in store.all_jobs() if job.kind == REPLAY and job.data_name == log.title])
            remove_log(log)
            url.update({"log": []}, _OF_ONE_LOG)
            st.rerun()


def _threshold() -> float | None:
    with st.sidebar:
        question = "A success is a rating of at least"
        return widgets.number("success", question, step=0.5, format="%g", placeholder="4 on five stars")


def _reading_fields(name: str, path: Path) -> dict[str, str]:
    """A field for each of a log's reading options, labelled as messages name it."""
    with st.expander("Columns and format"):
        for_columns = st.container(horizontal=True)
        with st.container(horizontal=True):
            dates = widgets.select("log dates", "Dates", DATE_ORDERS, placeholder="From the file")
            of_file = {
                option: widgets.text(f"log {option}", option.capitalize(), placeholder="From the file")
                for option in ("sheet", "encoding")
            }
        options = {option: text for option, text in of_file.items() if text}
        columns = _column_names(name, path, options, _version(path))
        chosen = {"dates": dates}
        with for_columns:
            for role in (*ROLES, "overall"):
                choices = [*columns, NO_COLUMN] if role in OPTIONAL_ROLES else columns
                resets = ["success"] if role in ("outcome", "overall") else []  # these decide whether it is ratings
                chosen[role] = widgets.select(
                    f"log {role}", option_label(role), choices, placeholder="By its name", resets=resets
                )
    return options | {option: choice for option, choice in chosen.items() if choice is not None}


def _version(path: Path) -> object:
    return str(path), file_version(path)


@st.cache_resource(max_entries=8, show_spinner="Opening the log")
def _column_names(name: str, path: Path, options: dict[str, str], version: object) -> list[str]:
    return [column.name for column in EventSource(name, path, options).first_columns() if column.name]


@st.cache_resource(max_entries=8, show_spinner=False)
def _holds_ratings(name: str, path: Path, options: dict[str, str], version: object) -> bool:
    return holds_ratings(EventSource(name, path, options))


@st.cache_resource(max_entries=3, show_spinner="Opening the log")
def _named_source(name: str, threshold: float | None, options: dict[str, str], version: object) -> EventSource:
    return open_events(name, threshold, **options)


@st.cache_resource(max_entries=3, show_spinner="Opening the log")
def _kept_source(
    title: str, path: Path, options: dict[str, str], is_ratings: bool, threshold: float | None, version: object
) -> EventSource:
    if not is_ratings:
        return EventSource(title, path, options)
    # Criteria play no part in a replay, so a doubt about one must not stop it.
    ratings = catalogue.read_ratings(Upload(title, path.read_bytes()), criteria=[], **ratings_options(title, options))
    return from_ratings(ratings, threshold)
