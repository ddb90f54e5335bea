"""Five million rows to read, and a hundred times tripadvisor to train on and to browse."""

import mccf
from benchmarks.measure import command
from benchmarks.pages import time_pages
from benchmarks.shapes import generate, in_a_new_process
from mccf.data.catalogue import keep


def run() -> None:
    command("data", "show", generate(5_000_000, 20_000_000, 20_000, 7))
    in_a_new_process(path := generate(8_000_000, 33_000_000, 20_000, 7), ["ordinal", "dmccf"])
    name = keep(mccf.read_ratings(path))
    command("compare", name, "--methods", "constant,item-median,ordinal")
    command("recommend", name)
    time_pages(name, "Criterion 0")
