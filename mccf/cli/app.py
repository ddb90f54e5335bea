"""mccf app"""

import sys
from pathlib import Path

import click

from mccf.cli import options


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--port", type=click.IntRange(1, 65535), help="The default is 8501, or the next free one.")
@options.cluster
@click.argument("streamlit_options", nargs=-1, type=click.UNPROCESSED)
def app(port: int | None, streamlit_options: tuple[str, ...]) -> None:
    """Start the dashboard. Further options go to `streamlit run`."""
    import runpy

    package = Path(__file__).parents[1]
    folder = package / "_app" if (package / "_app").is_dir() else package.parent  # a wheel, or a checkout
    # Streamlit reads the settings that lie beside the script, so they hold from any folder.
    sys.argv = [
        "streamlit",
        "run",
        str(folder / "app.py"),
        *([f"--server.port={port}"] if port else []),
        *streamlit_options,
    ]
    runpy.run_module("streamlit", run_name="__main__")
