"""The Online page's choice of log: the catalogue's and the uploaded ones, and how each is read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from mccf.dashboard.shared import url, widgets
from mccf.dashboard.shared.launch import queue
from mccf.dashboard.shared.public_data import offer
from mccf.dashboard.shared.text import notice, plain
from mccf.data.datasets import catalogue
from mccf.data.reading.files import Upload
from mccf.data.reading.options import NO_COLUMN, PARSING, ColumnName
from mccf.errors import MccfError, NoOverallRating
from mccf.jobs.job import REPLAY
from mccf.messages import Message, keeping_remedies, options_in
from mccf.online import demo
from mccf.online.options import OPTIONAL, LogOptions, check_for_format, ratings_options
from mccf.online.source import EventSource, from_ratings, holds_ratings, is_log_of_outcomes, open_events
from mccf.options import Choice
from mccf.storage.files import file_version
from mccf.storage.uploads import KeptUpload, kept_logs

_UPLOAD = "Upload a log"
# Names in the URL.
_THRESHOLD = "success"
_FIELD_PREFIX = "log "
_FIELDS = [_FIELD_PREFIX + name for name in LogOptions.declared()]
_OF_ONE_LOG = [_THRESHOLD, _FIELD_PREFIX]  # reset when another log is chosen
_USE_THE_DATA_PAGE = "Upload it on the Data page, which can settle this, and then choose it here."


def choose_log() -> EventSource | None:
    """Draw the choice of log and its reading options. Return the log, or None if there is none to replay yet."""
    entries = catalogue.entries(events=True)
    uploads = kept_logs().by_key()
    # EdNet is listed even when it is absent, since the page can download it.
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
        raise MccfError(for_this_page(error.message)) from error


def for_this_page(message: str) -> str:
    """Replace a message's remedies that need a field which this page lacks with a pointer to the Data page."""
    offered = LogOptions.declared().keys()
    if options_in(message) <= offered:
        return message
    return Message(keeping_remedies(message, offered), _USE_THE_DATA_PAGE)


def _take_upload() -> None:
    label = "A row an event: user, item and an outcome of 0 or 1. A skill and a timestamp are used if given."
    file = st.file_uploader(label)
    st.caption("It is kept in the cache until you remove it here.")
    if file is not None:
        log = kept_logs().keep(file.getvalue(), f"{file.name} (upload)")
        url.update({"log": [log.key]}, _OF_ONE_LOG)
        st.rerun()


def _open_entry(entry: catalogue.Entry) -> EventSource | None:
    if entry.name == "demo":
        st.caption(f":orange-badge[demo] {demo.CREDIT}")
        _warn_of_unused(_THRESHOLD, *_FIELDS)
        return _named_source(entry.name, None, {}, None)
    if entry.path is None:
        if offer(entry.name):
            st.rerun()
        return None
    st.caption(plain(entry.credit))
    if is_log_of_outcomes(entry.path):
        _warn_of_unused(_THRESHOLD)
        options = _reading_fields(entry.name, entry.path)
        return _named_source(entry.name, None, options, _version(entry.path))
    _warn_of_unused(*_FIELDS)
    return _named_source(entry.name, _threshold_field(), {}, _version(entry.path))


def _open_upload(log: KeptUpload) -> EventSource:
    _offer_removal(log)
    options = _reading_fields(log.title, log.path, log)
    check_for_format(log.title, log.path, options)
    is_ratings = _holds_ratings(log.title, log.path, options, _version(log.path))
    if not is_ratings:
        _warn_of_unused(_THRESHOLD)
    threshold = _threshold_field(log) if is_ratings else None
    return _kept_source(log.title, log.path, options, is_ratings, threshold, _version(log.path))


def _warn_of_unused(*names: str) -> None:
    """Point out the choices in the address that this log has no field for."""
    for name in names:
        if url.value(name) is not None:
            notice(f"The address sets “{name}”, which doesn't apply to this log, so it is left out.")


def _offer_removal(log: KeptUpload) -> None:
    with st.sidebar.popover("Remove this log", icon=":material/delete:", key=f"remove {log.key}"):
        st.markdown(f"This deletes the kept copy of {plain(log.title)} and its replays. Your own file stays.")
        if st.button("Remove it", key=f"really remove {log.key}"):
            store = queue().store
            replays = [job for job in store.all_jobs() if job.kind == REPLAY and job.data_name == log.title]
            store.clear(replays)
            log.remove()
            url.update({"log": []}, _OF_ONE_LOG)
            st.rerun()


def _remembering(log: KeptUpload | None, field: str, resets: Sequence[str] = ()) -> dict[str, Any]:
    """Return the keywords that make a field start from an uploaded log's stored choice, and store a new one."""
    if log is None:
        return {"resets": resets}

    def store() -> None:
        choices = {name: value for name, value in log.choices.items() if name not in (field, *resets)}
        if (value := url.value(field)) is not None:
            choices[field] = value
        log.save_choices(choices)

    stored = log.choices.get(field)
    default = float(stored) if stored and field == _THRESHOLD else stored
    return {"resets": resets, "default": default, "after_change": store}


def _threshold_field(log: KeptUpload | None = None) -> float | None:
    with st.sidebar:
        question = "A success is a rating of at least"
        keywords = _remembering(log, _THRESHOLD)
        return widgets.number(_THRESHOLD, question, step=0.5, format="%g", placeholder="4 on five stars", **keywords)


def _reading_fields(name: str, path: Path, log: KeptUpload | None = None) -> dict[str, str]:
    """Draw a field for each of a log's reading options, and return those that are set."""
    with st.expander("Columns and format"):
        column_row = st.container(horizontal=True)
        # The format comes first, since it decides which columns there are to choose from.
        with st.container(horizontal=True):
            chosen = _format_fields(log)
        parsing = {keyword: value for keyword, value in chosen.items() if keyword in LogOptions.tagged(PARSING)}
        columns = _column_names(name, path, parsing, _version(path))
        with column_row:
            return chosen | _column_fields(columns, log)


def _format_fields(log: KeptUpload | None) -> dict[str, str]:
    chosen = {}
    for keyword, option in LogOptions.declared().items():
        if isinstance(option.kind, ColumnName):
            continue
        field = _FIELD_PREFIX + keyword
        keywords = {"placeholder": "From the file", **_remembering(log, field)}
        if isinstance(option.kind, Choice):
            value = widgets.select(field, option.label, option.kind.choices, **keywords)
        else:
            value = widgets.text(field, option.label, **keywords)
        if value:
            chosen[keyword] = value
    return chosen


def _column_fields(columns: list[str], log: KeptUpload | None) -> dict[str, str]:
    chosen = {}
    for keyword in LogOptions.of_kind(ColumnName):
        option = LogOptions.declared()[keyword]
        choices = [*columns, NO_COLUMN] if OPTIONAL in option.tags else columns
        resets = [_THRESHOLD] if keyword in ("outcome", "overall") else []  # these decide whether it is ratings
        field = _FIELD_PREFIX + keyword
        keywords = _remembering(log, field, resets)
        value = widgets.select(field, option.label, choices, placeholder="By its name", **keywords)
        if value is not None:
            chosen[keyword] = value
    return chosen


def _version(path: Path) -> object:
    """Return a key for the caches below that changes when the file does."""
    return str(path), file_version(path)


@st.cache_resource(max_entries=8, show_spinner="Opening the log")
def _column_names(name: str, path: Path, options: dict[str, str], version: object) -> list[str]:
    columns = EventSource(name, path, options).first_columns()
    return [column.name for column in columns if column.name]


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
    upload = Upload(title, path.read_bytes())
    # Criteria play no part in a replay, so a doubt about one must not stop it.
    ratings = catalogue.read_ratings(upload, criteria=[], **ratings_options(title, options))
    return from_ratings(ratings, threshold)
