"""Data, models and processes that many tests share."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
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
    """Return `ratings_frame` as Ratings."""
    return mccf.read_ratings(ratings_frame(**shape))


def quick_model(name, seed=0, **settings):
    """Return an unfitted model, with settings that make it quick to fit."""
    return mccf.make_model(name, seed=seed, **QUICK.get(name, {}) | settings)


def written(folder, text, name="ratings.csv", encoding="utf-8"):
    """Write a file, and return its path."""
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
    return path


def real_data(name):
    """Return the folder of a real data set, or skip the test."""
    folder = Path(os.environ.get("MCCF_DATA") or "absent") / name
    if not folder.is_dir():
        pytest.skip(f"needs {name} in the folder that MCCF_DATA names")
    return folder


def tool(*names):
    """Return the path of the first of these programs that is installed, or skip the test."""
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("MCCF_REQUIRE_TOOLS") else pytest.skip
        stop(f"needs {names[0]} on the PATH")
    return path


def command(*arguments, **popen):
    """Start the command in a process of its own. That takes seconds, so prefer `run_command`."""
    words = [sys.executable, "-m", "mccf", *map(str, arguments)]
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **popen)


def run_command(*arguments):
    """Run the command in this process. The result has `stdout`, `stderr` and `exit_code`."""
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def job_processes(cache):
    """Return the runner of this cache, and its workers."""
    processes = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            words = " ".join(process.cmdline())
            runs_jobs = "mccf.jobs.runner" in words or "popen_loky" in words
            if runs_jobs and process.environ().get("MCCF_CACHE") == str(cache):
                processes.append(process)
    return processes


def until(condition, seconds=90):
    """Wait until the condition gives a true value, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value


def free_port():
    """Return a port on loopback that nothing listens on."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
