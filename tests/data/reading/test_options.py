"""A reading option is declared in one place, and every interface follows."""

import json
import subprocess
import sys

from mccf.data.reading.options import ROLE, ColumnNames, ReadOptions
from mccf.data.recipe import IGNORED, KEY_ROLES, LIST_ROLES
from tests.helpers import ROOT, ratings_frame


def test_a_new_option_reaches_every_interface(tmp_path):
    ratings_file = tmp_path / "stays.csv"
    ratings_frame().to_csv(ratings_file, index=False)
    study_file = tmp_path / "study.toml"
    study_file.write_text('[[data]]\nsource = "demo"\nunits = 1\n')

    program = [sys.executable, "-m", "tests.data.reading.with_new_option", ratings_file, study_file]
    run = subprocess.run(program, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    seen = json.loads(run.stdout)

    assert "units Signs to drop from numbers." in " ".join(seen["python help"].split())
    assert "--unit-signs A,B Signs to drop from numbers." in " ".join(seen["command help"].split())
    assert seen["kept by the command"]["units"] == ["%", "pts"]
    assert seen["repeat command"] == ["--unit-signs=%,pts"]
    assert seen["field help"] == "Signs to drop from numbers."
    assert seen["typed on the page"] == {"units": ["%", "pts"]}
    assert "`units` must be a name or a list of names, not 1." in seen["study error"]
    assert seen["messages"] == ["Give `units=`", "Give --unit-signs", "Give “Unit signs”"]


def test_each_role_of_a_recipe_is_an_option():
    roles = ReadOptions.tagged(ROLE).keys()
    assert roles == {*KEY_ROLES, *LIST_ROLES, IGNORED}
    assert roles & ReadOptions.of_kind(ColumnNames).keys() == {*LIST_ROLES, IGNORED}
