"""The commands on tripadvisor, start-up included, beginning with an empty cache."""

import mccf
from benchmarks.measure import clock, command, report
from mccf.models.registry import PAPER_METHODS
from mccf.storage.files import cache_dir


def run() -> None:
    scratch = cache_dir()
    command("--help")
    command("paper", "tripadvisor", "--table", "6")
    command("compare", "tripadvisor", "--methods", ",".join(PAPER_METHODS))
    command("paper", "tripadvisor", "--table", "3")
    command("paper", "tripadvisor", "--table", "4")
    results = mccf.compare("tripadvisor", [*PAPER_METHODS, "constant", "item-median", "ordinal"], progress=False)
    report("significance of F1 for all pairs of ten methods", clock(lambda: results.significance("F1")))
    report("the HTML report", clock(lambda: results.report(scratch / "report.html")))
    mccf.fit("tripadvisor", "hybrid", progress=False)
    command("recommend", "tripadvisor")
    command("recommend", "tripadvisor", "--all", "--output", scratch / "lists.csv")
    command("improve", "tripadvisor")
    print("  A new install, with compilation:")
    command("compare", "demo", MCCF_CACHE=str(scratch / "new"), NUMBA_CACHE_DIR=str(scratch / "compiled"))
