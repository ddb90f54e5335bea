"""Time each feature through each interface, beside its peers.

It needs MCCF_DATA or `mccf data get`, and the dev and benchmarks extras.
"""

import os
import platform
import tempfile
from importlib import import_module

import click

SECTIONS = (
    "networks",
    "graphs",
    "peers",
    "lists",
    "everyone",
    "reading",
    "advice",
    "themes",
    "tuning",
    "commands",
    "pages",
    "replay",
    "queue",
    "shapes",
    "growth",
    "huge",
)


@click.command(help=__doc__)
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS))
def main(sections: tuple[str, ...]) -> None:
    from mccf.storage.files import cache_dir

    os.environ.setdefault("MCCF_DATA", str(cache_dir() / "datasets"))
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for section in sections or SECTIONS:
        print(f"\n{section}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:  # or one section would find another's results
            os.environ["MCCF_CACHE"] = scratch
            import_module(f"benchmarks.{section}").run()


if __name__ == "__main__":
    main()
