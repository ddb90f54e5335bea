"""The `mccf jobs` commands, which list, cancel and clear jobs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mccf.cli import options
from mccf.cli.output import in_command_words, say
from mccf.errors import MccfError, counted

if TYPE_CHECKING:
    from mccf.jobs.job import Job
    from mccf.jobs.store import Status

_filter_options = options.together(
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
@_filter_options
@options.formats()
@click.option("--trials", is_flag=True, help="A row for each trial of a search, in place of one for a method's all.")
def list_(output_format: str, trials: bool, **filters: Any) -> None:
    """The jobs in the cache, and their state."""
    from mccf.cli.answer import emit_table
    from mccf.report.job_tables import job_list

    statuses = _matching_statuses(**filters)
    if not statuses and output_format == "table":
        say("No job matches." if any(filters.values()) else "There are no jobs.")
        return
    fold_trials = not trials and not filters["ids"]
    emit_table(job_list(statuses, in_command_words, fold_trials), output_format)


@jobs.command()
@_filter_options
@click.option("--all", "everything", is_flag=True, help="Every job.")
def cancel(everything: bool, **filters: Any) -> None:
    """Cancel queued and running jobs."""
    from mccf.jobs.client import default_queue
    from mccf.jobs.store import ACTIVE

    _check_filters("cancel", everything, **filters)
    active = [status.job for status in _matching_statuses(**filters) if status.state in ACTIVE]
    default_queue().cancel(active)
    click.echo(f"Cancelled {counted(len(active), 'job')}.")


@jobs.command()
@_filter_options
@click.option("--all", "everything", is_flag=True, help="Every job.")
def clear(everything: bool, **filters: Any) -> None:
    """Delete results. Data sets, and files that we didn't write, stay."""
    from mccf.jobs.store import default_store

    _check_filters("clear", everything, **filters)
    chosen = [status.job for status in _matching_statuses(**filters)]
    default_store().clear(chosen)
    click.echo(f"Cleared {counted(len(chosen), 'job')}.")


def _check_filters(action: str, everything: bool, ids: tuple[str, ...], data: str | None, method: str | None) -> None:
    """Require either --all or a filter. No filter never means every job, as a script's list of ids may be empty."""
    has_filter = bool(ids) or data is not None or method is not None
    if not everything and not has_filter:
        raise MccfError(f"Say what to {action}: job ids, --data, --method or --all.")
    if everything and has_filter:
        raise MccfError("Give either --all, or job ids, --data and --method.")


def _matching_statuses(ids: tuple[str, ...], data: str | None, method: str | None) -> "list[Status]":
    from mccf.jobs.inventory import inventory
    from mccf.jobs.store import default_store

    statuses = inventory(default_store())
    for prefix in ids:
        # An empty id, as from a shell variable that isn't set, would match every job.
        if not prefix or not any(status.job.key.startswith(prefix) for status in statuses):
            raise MccfError(f"No job has the id {prefix!r}. See: mccf jobs")

    def matches(job: "Job") -> bool:
        if ids and not job.key.startswith(ids):
            return False
        if method is not None and method != job.method:
            return False
        return data is None or Path(data).name == job.data_name.removesuffix(" (synthetic)")

    return [status for status in statuses if matches(status.job)]
