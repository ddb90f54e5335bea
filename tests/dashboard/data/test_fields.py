"""The fields for kinds of value that a reading option may have, though none does at present."""

from dataclasses import dataclass

from streamlit.testing.v1 import AppTest

from mccf.dashboard.data import fields
from mccf.options import Number, Options, Switch, WholeNumber, option


@dataclass(frozen=True)
class Layout(Options):
    skipped_rows: int = option(WholeNumber(0), "Rows above the header.")
    factor: float = option(Number(), "What ratings are multiplied by.")
    transposed: bool = option(Switch(), "Whether each column is a response.", default=False)


def form():
    import streamlit as st

    from mccf.dashboard.data.choices import Choices
    from mccf.dashboard.data.fields import show_fields

    show_fields(st.session_state.setdefault("choices", Choices("id", "stays.csv")), [], [])


def test_numbers_and_switches_set_their_options_and_keep_showing_them(monkeypatch):
    monkeypatch.setattr(fields, "ReadOptions", Layout)
    app = AppTest.from_function(form, default_timeout=60).run()
    app.number_input[0].set_value(2).run()
    app.number_input[1].set_value(0.5).run()
    app.checkbox[0].check().run()
    assert app.session_state["choices"].options == {"skipped_rows": 2, "factor": 0.5, "transposed": True}
    assert [field.value for field in (*app.number_input, *app.checkbox)] == [2, 0.5, True]

    app.checkbox[0].uncheck().run()
    assert "transposed" not in app.session_state["choices"].options
