"""Progress bars on standard error, for the command and for Python."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from mccf.jobs.forecast import overall_fraction, seconds_left
from mccf.jobs.store import State, Status
from mccf.report.terminal import printable


@contextmanager
def bars(enabled: bool = True) -> Iterator[Callable[[str, float | None, str], None]]:
    """Yield a function that sets a named bar's fraction and text. Nothing shows until it is called."""
    display: Any = None
    tasks: dict[str, Any] = {}

    def update(name: str, fraction: float | None, text: str) -> None:
        nonlocal display
        if not enabled:
            return
        if display is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn

            columns = (
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TextColumn("{task.fields[text]}", markup=False),
            )
            display = stack.enter_context(
                Progress(*columns, console=Console(stderr=True), redirect_stdout=False, refresh_per_second=4)
            )
        if name not in tasks:
            tasks[name] = display.add_task(printable(name), total=None if fraction is None else 1, text="")
        display.update(tasks[name], completed=fraction, text=printable(text))

    with ExitStack() as stack:
        yield update


@contextmanager
def job_bars(enabled: bool = True) -> Iterator[Callable[[list[Status]], None]]:
    """A bar a method, and one for the whole."""
    with bars(enabled) as update:

        def show(statuses: list[Status]) -> None:
            by_method: dict[str, list[Status]] = {}
            for status in statuses:
                by_method.setdefault(status.job.method, []).append(status)
            for method, own in by_method.items():
                stages = ", ".join(status.detail for status in own if status.state == State.RUNNING and status.detail)
                update(method, overall_fraction(own), f"{sum(s.state == State.DONE for s in own)}/{len(own)} {stages}")
            left = seconds_left(statuses)
            update("all", overall_fraction(statuses), f"about {duration(left)} left" if left else "")

        yield show


def duration(seconds: float) -> str:
    """
    >>> duration(0.2), duration(42), duration(200)
    ('1 s', '42 s', '3 min')
    """
    return f"{max(seconds, 1):.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
