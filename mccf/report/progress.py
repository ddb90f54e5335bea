"""Progress bars on standard error, for the command and for Python."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from mccf.jobs.forecast import overall_fraction, seconds_left
from mccf.jobs.store import State, Status
from mccf.report.terminal import printable

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


@contextmanager
def progress_bars(enabled: bool = True) -> Iterator[Callable[[str, float | None, str], None]]:
    """Yield a function that sets a named bar's fraction and text. Nothing shows until it is called."""
    display: Progress | None = None
    tasks: dict[str, TaskID] = {}

    def update(name: str, fraction: float | None, text: str) -> None:
        nonlocal display
        if not enabled:
            return
        if display is None:
            display = stack.enter_context(_new_display())
        if name not in tasks:
            total = None if fraction is None else 1
            tasks[name] = display.add_task(printable(name), total=total, text="")
        display.update(tasks[name], completed=fraction, text=printable(text))

    with ExitStack() as stack:
        yield update


def _new_display() -> "Progress":
    # A command whose results are all cached shows no bar, and is spared loading these.
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[text]}", markup=False),
        console=Console(stderr=True),
        redirect_stdout=False,
        refresh_per_second=4,
    )


@contextmanager
def job_progress_bars(enabled: bool = True) -> Iterator[Callable[[list[Status]], None]]:
    """Yield a function that shows jobs' statuses as a bar for each method, and one for the whole."""
    with progress_bars(enabled) as update:

        def show(statuses: list[Status]) -> None:
            by_method: dict[str, list[Status]] = defaultdict(list)
            for status in statuses:
                by_method[status.job.method].append(status)
            for method, method_statuses in by_method.items():
                update(method, overall_fraction(method_statuses), _method_text(method_statuses))
            seconds = seconds_left(statuses)
            update("all", overall_fraction(statuses), f"about {format_duration(seconds)} left" if seconds else "")

        yield show


def _method_text(statuses: list[Status]) -> str:
    """Say how many of a method's jobs are done, and at which stages the running ones are."""
    n_done = sum(status.state == State.DONE for status in statuses)
    stages = [status.detail for status in statuses if status.state == State.RUNNING and status.detail]
    return f"{n_done}/{len(statuses)} {', '.join(stages)}"


def format_duration(seconds: float) -> str:
    """Format a rough duration in seconds or minutes.

    >>> format_duration(0.2), format_duration(42), format_duration(200)
    ('1 s', '42 s', '3 min')
    """
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min"
