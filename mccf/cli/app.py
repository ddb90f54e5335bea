"""The `mccf app` command, which starts the dashboard."""

import runpy
import sys

import click

from mccf.cli import options
from mccf.errors import MccfError
from mccf.home import APP_FOLDER


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--port", type=click.IntRange(1, 65535), help="The default is 8501, or the next free one.")
@click.option("--method", "methods", metavar="[NAME=]FILE.py:CLASS", multiple=True, help="Offer your own model too.")
@options.cluster
@click.argument("streamlit_options", nargs=-1, type=click.UNPROCESSED)
def app(port: int | None, methods: tuple[str, ...], cluster: str | None, streamlit_options: tuple[str, ...]) -> None:
    """Start the dashboard. Further options go to `streamlit run`."""
    # Streamlit reads the settings that lie beside the script, so they hold from any folder.
    sys.argv = ["streamlit", "run", str(APP_FOLDER / "app.py"), *streamlit_options]
    if port:
        sys.argv.append(f"--server.port={port}")
    sys.argv += ["--", *(f"--method={method}" for method in methods)]
    if cluster:
        sys.argv.append(f"--cluster={cluster}")
    if methods:
        _check_classes(methods)
    try:
        runpy.run_module("streamlit", run_name="__main__")
    finally:
        if methods:
            from mccf.jobs.thread_runner import thread_runner
            from mccf.storage.files import cache_dir

            thread_runner(cache_dir()).withdraw_all()  # or the exit would wait for them


def _check_classes(methods: tuple[str, ...]) -> None:
    """Load the users' classes, so that a mistake shows on the terminal before any server starts."""
    from mccf.experiments.methods import import_classes, method_specs

    names, classes = import_classes(methods)
    if len(classes) < len(names):
        raise MccfError("--method takes a class in a file, such as my_models.py:MyModel.")
    method_specs(names, classes=classes)
