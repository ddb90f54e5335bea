"""Options that are declared once: their checks, their flags, their keys in a study file and their documentation."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass

import click
import pytest
from click.testing import CliRunner

from mccf.cli import options as cli
from mccf.errors import MccfError
from mccf.options import (
    AllOrNames,
    ByName,
    Choice,
    File,
    Names,
    Number,
    Options,
    String,
    Switch,
    WholeNumber,
    option,
)


@dataclass(frozen=True)
class Trip(Options):
    town: str = option(String(), "Where to go.", flags=["--town-name", "--town"])
    nights: int = option(WholeNumber(1, 30), "How long to stay.", default=2, show_default=True)
    budget: float = option(Number(), "The most to spend.", metavar="EUROS")
    travel: str = option(Choice(["rail", "road"], "way to travel"), "How to get there.", default="rail")
    guests: tuple = option(Names(), "Who comes.", doc="The guests, as a list.")
    pets: bool = option(Switch(), "Whether pets come.")
    late_arrival: bool = option(Switch(), "Arrive at night.", default=False)
    breakfast: bool = option(AllOrNames("guest", "Breakfast for these."), "Breakfast for all.", default=False)
    rooms: Mapping = option(ByName(), "A room for a guest.")
    map: str = option(File(), "A map.")


def parse(words, taken=()):
    command = cli.declared(Trip, taken=taken)(click.Command("trip"))
    parameters = command.make_context("trip", list(words)).params
    trip = Trip.of(cli.pop_values(Trip, parameters))
    assert parameters == {}
    return trip


@pytest.mark.parametrize("joined", [True, False])
@pytest.mark.parametrize(
    "trip",
    [
        Trip(),
        Trip(town="St Ives", nights=3, budget=99.5, travel="road", late_arrival=True, map="a.png"),
        Trip(guests=["Al", 'Bo, "Jr"'], pets=False, breakfast=True, rooms={"Al": "1", "Bo": "a=b"}),
        Trip(guests=[], pets=True, breakfast=["Al", "Bo"]),
    ],
)
def test_the_command_reads_back_the_words_that_are_written_for_it(trip, joined):
    assert parse(Trip.command_words(trip.given(), joined)) == trip


def test_only_values_that_differ_from_the_defaults_count_as_given():
    assert Trip(nights=2, pets=False, guests=[]).given() == {"guests": [], "pets": False}


def test_an_alias_gives_way_where_a_command_has_taken_it():
    assert parse(["--town", "Ayr"]).town == "Ayr"
    with pytest.raises(click.NoSuchOption):
        parse(["--town", "Ayr"], taken=["--town"])


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (["--nights=0"], "nights must be a whole number from 1 to 30, not 0"),
        (["--breakfast", "--breakfast-for=Al"], "Give --breakfast for every guest, or --breakfast-for for some"),
        (["--rooms=Al"], "--rooms takes NAME=VALUE, not 'Al'"),
        (["--rooms=Al=1", "--rooms=Al=2"], "--rooms names 'Al' twice"),
    ],
)
def test_bad_flags_are_refused(words, error):
    with pytest.raises(MccfError, match=error):
        parse(words)


@pytest.mark.parametrize(
    ("keywords", "error"),
    [
        ({"night": 1}, "Unknown option 'night'. Did you mean 'nights'"),
        ({"travel": "air"}, "Unknown way to travel 'air'"),
        ({"budget": "much"}, "budget must be a number"),
        ({"nights": None}, "nights must be a whole number"),
    ],
)
def test_bad_keywords_are_refused(keywords, error):
    with pytest.raises(MccfError, match=error):
        Trip.of(keywords)


@pytest.mark.parametrize(
    ("key", "good", "bad", "description"),
    [
        ("town", "Ayr", 1, "text in quotes"),
        ("nights", 1, True, "a whole number"),
        ("budget", 1, "1", "a number"),
        ("guests", ["Al"], ["Al", 1], "a name or a list of names"),
        ("pets", True, "yes", "true or false"),
        ("breakfast", True, 1, "true, false or a list of guests"),
        ("rooms", {"Al": "1"}, {"Al": 1}, "a table of values by name"),
    ],
)
def test_a_study_key_checks_its_type(key, good, bad, description):
    kind = Trip.toml_keys()[key]
    kind.check_toml(key, good)
    with pytest.raises(MccfError, match=f"`{key}` must be {description}, not"):
        kind.check_toml(key, bad)


def test_help_and_labels_come_from_the_declaration():
    command = click.command("trip")(cli.declared(Trip, "nights", "budget")(lambda: None))
    shown = " ".join(CliRunner().invoke(command, ["--help"]).output.split())
    assert "--nights INTEGER How long to stay. [default: 2] --budget EUROS The most to spend. --help" in shown
    assert Trip.declared()["late_arrival"].label == "Late arrival"

    @Trip.document
    def book(**options):
        """Book a trip.

        {options}
        """

    assert "\nguests\n    The guests, as a list.\npets\n" in inspect.getdoc(book)
