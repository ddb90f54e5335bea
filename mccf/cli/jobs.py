"""mccf jobs"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mccf.cli import options
from mccf.cli.output import emit, say
from mccf.errors import MccfError, counted

if TYPE_CHECKING:
    from mccf.jobs.store import Status

_choosing = options.together(
    click.argument("ids", nargs=-1),
    click.option("--data", help="Only this data set's jobs."),
    click.option("--method", help="Only this method's jobs."),
)


@click.group(invoke_without_command=True)
@options.formats()
@click.pass_context
def jobs(context: click.Context, output_format: str) -> None:
    """List, cancel and clear jobs."""
    if context.invoked_subcommand is None:
        context.invoke(list_, output_format=output_format)
    else:
        context.default_map = {"list": {"output_format": output_format}}  # --format may come before `list`


@jobs.command("list")
@_choosing
@options.formats()
@click.option("--trials", is_flag=True, help="A row for each trial of a search, in place of one for a method's all.")
def list_(output_format: str, trials: bool, **choice: Any) -> None:
    """The jobs in the cache, and their state."""
    from mccf.jobs.inventory import job_table
    from mccf.report.grid import Grid
    from mccf.report.job_tables import folded_jobs

    statuses = _chosen(**choice)
    table = job_table(statuses) if trials or choice["ids"] else folded_jobs(statuses)
    if table.empty and output_format == "table":
        say("No job matches." if any(choice.values()) else "There are no jobs.")
    else:
        emit(output_format, table, lambda: Grid.of(table.drop(columns=["bytes", "path"]), digits=1))


@jobs.command()
@_choosing
@click.option("--all", "everything", is_flag=True, help="Every job.")
def cancel(everything: bool, **choice: Any) -> None:
    """Cancel queued and running jobs."""
    from mccf.jobs.client import default_queue
    from mccf.jobs.store import ACTIVE

    _check_choice("cancel", everything, **choice)
    active = [status.job for status in _chosen(**choice) if status.state in ACTIVE]
    default_queue().cancel(active)
    click.echo(f"Cancelled {counted(len(active), 'job')}.")


@jobs.command()
@_choosing
@click.option("--all", "everything", is_flag=True, help="Every job.")
def clear(everything: bool, **choice: Any) -> None:
    """Delete results. Data sets, and files that we didn't write, stay."""
    from mccf.jobs.store import default_store

    _check_choice("clear", everything, **choice)
    chosen = [status.job for status in _chosen(**choice)]
    default_store().clear(chosen)
    click.echo(f"Cleared {counted(len(chosen), 'job')}.")


def _check_choice(action: str, everything: bool, ids: tuple[str, ...], data: str | None, method: str | None) -> None:
    """No choice never means every job, since a script's list of ids may come out empty."""
    has_choice = bool(ids) or data is not None or method is not None
    if not everything and not has_choice:
        raise MccfError(f"Say what to {action}: job ids, --data, --method or --all.")
    if everything and has_choice:
        raise MccfError("Give either --all, or job ids, --data and --method.")


def _chosen(ids: tuple[str, ...], data: str | None, method: str | None) -> "list[Status]":
    from mccf.jobs.inventory import inventory
    from mccf.jobs.store import default_store

    statuses = inventory(default_store())
    for prefix in ids:
        # An empty id, as from a shell variable that isn't set, would match every job.
        if not prefix or not any(status.job.key.startswith(prefix) for status in statuses):
            raise MccfError(f"No job has the id {prefix!r}. See: mccf jobs")
    return [
        status
        for status in statuses
        if status.job.key.startswith(ids or "")
        and method in (None, status.job.method)
        and (data is None or Path(data).name == status.job.data_name.removesuffix(" (synthetic)"))
    ]
