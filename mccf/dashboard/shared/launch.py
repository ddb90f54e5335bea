"""What the person who started the dashboard named. It is the only source of code: no URL, upload or file is."""

import argparse
import sys
from functools import cache
from typing import NamedTuple

from mccf.experiments.methods import NamedClasses, import_classes
from mccf.jobs.client import Queue, default_queue


class Launch(NamedTuple):
    classes: NamedClasses
    cluster: str | None


@cache
def launch() -> Launch:
    """Streamlit passes on the arguments after `--`, where `mccf app` puts these."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--method", action="append", default=[])
    parser.add_argument("--cluster")
    given, _ = parser.parse_known_args(sys.argv[1:])
    return Launch(import_classes(given.method)[1], given.cluster)


def queue(cluster: str = "") -> Queue:
    return default_queue(cluster or launch().cluster)
