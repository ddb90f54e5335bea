"""Keep and append to data sets as the command does, from a path or a DataFrame."""

from dataclasses import fields

from mccf.api.appending import KeptDataSet, apply, plan_append
from mccf.data.datasets import catalogue
from mccf.data.datasets.joining import Decisions
from mccf.data.reading.options import ReadOptions


def keep(name, source, items=None, **options):
    return catalogue.keep(catalogue.read_responses(source, ReadOptions.of(options), items), name)


def planned(name, source, items=None, **given):
    decisions = Decisions(**{field.name: given.pop(field.name) for field in fields(Decisions) if field.name in given})
    options = ReadOptions.of(given)
    kept = KeptDataSet.open(name)
    export = catalogue.read_responses(source, options, items, kept.responses.ratings)
    return plan_append(kept, export, options, decisions)


def append(name, source, items=None, **given):
    change = planned(name, source, items, **given)
    apply(change)
    return change
