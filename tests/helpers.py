import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import mccf
from mccf.cli.main import cli

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
OWN_MODELS = ROOT / "tests" / "own_models.py"
QUICK = {
    "dmccf": {"max_epochs": 3},
    "single-dnn": {"max_epochs": 3, "embedding_size": 8, "layers": (16, 8)},
    "ordinal": {"inner_folds": 3},
}
AWKWARD_NAMES = [
    "=2*21",
    "**Bold** _Inn_ [link](x) :blue[new] :smile: $1 or $2",
    "<b>Up</b> & <script>down()</script> | out",
    r"100% #1 \emph{Rooms} ~ {south} ^ --",
    'Pension "Zur Möwe"',
]


def ratings_frame(rows=600, users=60, items=25, seed=0):
    """Five-star ratings of distinct pairs, with user, item and criterion effects."""
    random = np.random.default_rng(seed)
    user, item = np.divmod(random.choice(users * items, rows, replace=False), items)
    base = 3.4 + random.normal(0, 0.5, users)[user] + random.normal(0, 0.7, items)[item]

    def stars(values):
        return np.clip(np.round(values + random.normal(0, 0.5, rows)), 1, 5)

    rooms, food = (stars(base + random.normal(0, 0.5, items)[item]) for _ in range(2))
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 700, rows), "D")
    columns = {"user": user.astype(str), "item": (item + 100).astype(str), "overall": stars((rooms + food) / 2)}
    return pd.DataFrame(columns | {"rooms": rooms, "food": food, "date": dates})


def small_ratings(**shape):
    return mccf.read_ratings(ratings_frame(**shape))


def quick_model(name, seed=0, **settings):
    return mccf.make_model(name, seed=seed, **QUICK.get(name, {}) | settings)


def written(folder, text, name="ratings.csv", encoding="utf-8"):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
    return path


def real_data(name):
    folder = Path(os.environ.get("MCCF_DATA") or "absent") / name
    if not folder.is_dir():
        pytest.skip(f"needs {name} in the folder that MCCF_DATA names")
    return folder


def tool(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("MCCF_REQUIRE_TOOLS") else pytest.skip)(f"needs {names[0]} on the PATH")
    return found


def command(*arguments, **popen):
    """The real command, in a process of its own."""
    words = [sys.executable, "-m", "mccf", *map(str, arguments)]
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **popen)


def run_command(*arguments):
    """Run the command in this process. The result has `stdout`, `stderr` and `exit_code`."""
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
