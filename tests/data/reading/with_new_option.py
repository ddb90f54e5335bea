"""A program that adds one field to the source of `ReadOptions`, and prints what each interface then does with it.

It runs in a process of its own, because the interfaces are built when they are imported.
"""

import importlib.util
import json
import sys
from pathlib import Path

MODULE = "mccf.data.reading.options"
LAST_FIELD = '    remembered: "Recipe | None" = None'
NEW_FIELD = """    units: Sequence[str] | None = option(
        Names(), "Signs to drop from numbers.", label="Unit signs", flags=["--unit-signs"]
    )
"""


def import_with_new_option():
    spec = importlib.util.find_spec(MODULE)
    source = Path(spec.origin).read_text(encoding="utf-8")
    assert source.count(LAST_FIELD) == 1
    module = sys.modules[MODULE] = importlib.util.module_from_spec(spec)
    exec(source.replace(LAST_FIELD, NEW_FIELD + LAST_FIELD), vars(module))


def form():
    import streamlit as st

    from mccf.dashboard.data.choices import Choices
    from mccf.dashboard.data.fields import show_fields

    show_fields(st.session_state.setdefault("choices", Choices("id", "stays.csv")), [], [])


def observe(ratings_file, study_file):
    from click.testing import CliRunner
    from streamlit.testing.v1 import AppTest

    import mccf
    from mccf.cli.data import data
    from mccf.cli.output import in_command_words
    from mccf.dashboard.shared.text import in_page_words
    from mccf.messages import Text
    from mccf.report.study.repeat import data_words

    seen = {
        "python help": mccf.read_ratings.__doc__,
        "command help": CliRunner().invoke(data, ["add", "--help"]).output,
    }
    CliRunner().invoke(data, ["add", ratings_file, "--name=stays", "--unit-signs=%,pts"], catch_exceptions=False)
    seen["kept by the command"] = mccf.read_ratings("stays").recipe.file_options
    seen["repeat command"] = data_words(mccf.read_ratings(ratings_file, units=["%", "pts"]).spec)[1:]

    app = AppTest.from_function(form, default_timeout=60).run()
    (field,) = [field for field in app.text_input if field.label == "Unit signs"]
    seen["field help"] = field.help
    seen["typed on the page"] = field.set_value("%, pts").run().session_state["choices"].options

    try:
        mccf.run_study(study_file)
    except mccf.MccfError as error:
        seen["study error"] = str(error)
    message = Text("Give {units}")
    seen["messages"] = [message, in_command_words(message), in_page_words(message)]
    return seen


if __name__ == "__main__":
    import_with_new_option()
    print(json.dumps(observe(*sys.argv[1:])))
