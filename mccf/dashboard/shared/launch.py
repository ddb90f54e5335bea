"""What the person who started the dashboard named. It is the only source of code: no URL, upload or file is."""

import argparse
import sys
from functools import cache
from typing import NamedTuple

from mccf.experiments.methods import NamedClasses, import_classes
from mccf.jobs.client import Queue, default_queue


class Launch(NamedTuple):
    """The users' model classes and the cluster that were named at launch."""

    classes: NamedClasses
    cluster: str | None


@cache
def launch() -> Launch:
    """Parse the arguments that `mccf app` puts after `--`, which Streamlit passes on."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--method", action="append", default=[])
    parser.add_argument("--cluster")
    given, _ = parser.parse_known_args(sys.argv[1:])
    return Launch(import_classes(given.method)[1], given.cluster)


def queue(cluster: str = "") -> Queue:
    """Return the job queue of this cluster, or else of the one that was named at launch."""
    return default_queue(cluster or launch().cluster)
