"""The digest of source follows what the code does, and is the same under every version of Python."""

import pytest

from mccf.jobs.syntax import code_digest

# What the versions of Python parse or print differently.
SAMPLE = r'''
class Shape(Base, metaclass=Meta):
    """A docstring."""

    size: int = 0

    async def area(self, /, *sides, scale=None, unit, **more) -> float:
        label = u"a" f"{sides!r:>{scale}}" "" f"{unit=} {{b}} {scale:.2f}{unit:}" "\U0001fae8é"
        match more:
            case {"a": None, **rest} | [True, *rest]:
                return {**rest, 1: b"2"}, sides[1:, ...], 1e-3j, lambda: -0.0
        try:
            return [side async for side in sides if (last := side)]
        except* (OSError, ValueError):
            raise MccfError(f"No {label}.") from None
'''


def test_the_digest_is_the_same_under_every_version_of_python():
    assert code_digest(SAMPLE)[:16] == "f36c2b07b6125129"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("def f():\n    'Docs.'", "def f(): pass"),
        ("x = 1\n'Docs of x.'", "x = 0x1  # one"),
        ("f(a, 'b' 'c')", 'f(\n    (a),\n    "bc",\n)'),
        ("f'a{b}'", "'a' f'{b}' ''"),
        ("raise MccfError('One wording.')", "raise MccfError(f'Another {x}.', 'A remedy.')"),
    ],
)
def test_what_makes_no_difference(first, second):
    assert code_digest(first) == code_digest(second)


def test_any_other_change_makes_one():
    values = ["0", "0.0", "False", "None", "''", "b''", "[]", "()", "...", "'# a'", "'# b'", "y", "'y'", "f'{y}'"]
    values += [
        "f'{y!r}'",
        "f'{y:.1f}'",
        "f'a{y}'",
        "f'{y}a'",
        "y[1:]",
        "y[:1]",
        "{**y}",
        "{None: y}",
        "(a+b)*c",
        "a+b*c",
    ]
    sources = [f"x = {value}" for value in values]
    sources += ["if a:\n    b()\n    c()", "if a:\n    b()\nc()", "if a: pass\nelse: b()", "if a: b()"]
    sources += ["def f(*, a=1, b): pass", "def f(*, a, b=1): pass", "raise Stop('a')", "raise Stop('b')"]
    assert len(set(map(code_digest, sources))) == len(sources)
