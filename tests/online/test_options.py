"""No option of a replay is ignored in silence."""

import pytest
from click.testing import CliRunner

import mccf
from mccf.cli.main import cli
from mccf.data.datasets.catalogue import keep
from mccf.data.reading import blocks
from mccf.online.demo import demo_log
from mccf.online.options import LogOptions
from tests.helpers import ratings_frame, written

LOG = demo_log(300, 10, 20)
VALUES = {
    "threshold": 3,
    "overall": "overall",
    "outcome": "food",
    "skill": "food",
    "event": "food",
    "dates": "day-first",
    "sheet": "Answers",
    "encoding": "cp1252",
}


def workbook(folder):
    LOG.to_excel(folder / "log.xlsx", index=False)
    return folder / "log.xlsx"


INPUTS = {
    "a named log": (lambda folder: "demo", "threshold overall dates sheet encoding"),
    "a frame of outcomes": (lambda folder: LOG, "threshold dates sheet encoding"),
    "a streamed file": (lambda folder: written(folder, LOG.to_csv(index=False)), "threshold dates sheet"),
    "Parquet": (lambda folder: written(folder, LOG.to_parquet(), "log"), "sheet encoding"),
    "a workbook": (workbook, "encoding"),
    "a frame of ratings": (lambda folder: ratings_frame(), "skill event sheet encoding"),
    "ratings": (lambda folder: mccf.read_ratings(ratings_frame()), "outcome skill event dates sheet encoding"),
    "kept ratings": (lambda folder: keep(mccf.read_ratings(ratings_frame())), "outcome skill dates encoding"),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_an_option_that_would_do_nothing_is_refused(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1500)
    make, options = INPUTS[kind]
    events = make(tmp_path)
    for option in options.split():
        with pytest.raises(mccf.MccfError, match=rf"`{option}=` .* Leave it out"):
            mccf.replay(events, "logistic", progress=False, **{option: VALUES[option]})


def test_an_outcome_and_an_overall_rating_exclude_each_other():
    with pytest.raises(mccf.MccfError, match="`outcome=` is for a log of outcomes"):
        mccf.replay(ratings_frame(), outcome="food", overall="overall")


def test_an_order_of_dates_is_not_ignored_for_times_that_are_numbers():
    with pytest.raises(mccf.MccfError, match="'timestamp'"):
        mccf.replay(LOG.assign(timestamp=LOG.index), "logistic", dates="day-first", progress=False)


def test_the_command_names_its_own_option():
    result = CliRunner().invoke(cli, ["replay", "demo", "--threshold", "4"])
    assert result.exit_code and "--threshold turns ratings into outcomes" in result.output


def test_the_command_and_pythons_help_offer_every_declared_option():
    command_help = CliRunner().invoke(cli, ["replay", "--help"]).output
    for option in LogOptions.declared().values():
        assert option.flag in command_help
        assert option.help in mccf.replay.__doc__
