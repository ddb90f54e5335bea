"""Columns' names: when two are the same, and how the user's stand beside ours without overwriting them."""

from collections.abc import Collection, Iterable

from mccf.data.ids import as_text


def name_key(name: object) -> str:
    """Return a name without the case or the no-break spaces in which two spellings of it may differ."""
    return as_text(name).casefold()


def disambiguate_names(names: Iterable[str], taken: Collection[str], kind: str) -> list[str]:
    """Return the names, with `kind` added to each that is taken or repeats an earlier one.

    >>> disambiguate_names(["food", "rank", "rank (criterion)"], ["rank"], "criterion")
    ['food', 'rank (criterion 2)', 'rank (criterion)']
    """
    names = list(names)
    wanted = set(names)
    used = set(taken)
    result = []
    for name in names:
        free = name
        attempt = 0
        while free in used or (attempt and free in wanted):
            attempt += 1
            free = f"{name} ({kind})" if attempt == 1 else f"{name} ({kind} {attempt})"
        used.add(free)
        result.append(free)
    return result
