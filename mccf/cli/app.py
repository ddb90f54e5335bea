"""mccf app"""

import sys

import click

from mccf.cli import options
from mccf.home import APP_FOLDER


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--port", type=click.IntRange(1, 65535), help="The default is 8501, or the next free one.")
@options.cluster
@click.argument("streamlit_options", nargs=-1, type=click.UNPROCESSED)
def app(port: int | None, streamlit_options: tuple[str, ...]) -> None:
    """Start the dashboard. Further options go to `streamlit run`."""
    import runpy

    # Streamlit reads the settings that lie beside the script, so they hold from any folder.
    sys.argv = [
        "streamlit",
        "run",
        str(APP_FOLDER / "app.py"),
        *[f"--server.port={port}"] * bool(port),
        *streamlit_options,
    ]
    runpy.run_module("streamlit", run_name="__main__")
