"""Names for tables in which the user's columns stand beside ours, so that neither overwrites the other."""

from collections.abc import Collection, Iterable


def names_apart(names: Iterable[str], taken: Collection[str], kind: str) -> list[str]:
    """The names, with `kind` added to each that is taken or repeats an earlier one.

    >>> names_apart(["food", "rank", "rank (criterion)"], ["rank"], "criterion")
    ['food', 'rank (criterion 2)', 'rank (criterion)']
    """
    names = list(names)
    used = set(taken)
    result = []
    for name in names:
        free = name
        attempt = 0
        while free in used or (attempt and free in names):
            attempt += 1
            free = f"{name} ({kind})" if attempt == 1 else f"{name} ({kind} {attempt})"
        used.add(free)
        result.append(free)
    return result
