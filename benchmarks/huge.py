"""Five million rows to read, and a hundred times tripadvisor to train on."""

from benchmarks.measure import command
from benchmarks.shapes import generate, in_a_new_process


def run() -> None:
    command("data", "show", generate(5_000_000, 20_000_000, 20_000, 7))
    in_a_new_process(generate(8_000_000, 33_000_000, 20_000, 7), ["ordinal", "dmccf"])
