"""mccf recommend"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from mccf.cli import options
from mccf.cli.output import emit, say, write_data
from mccf.errors import MccfError, whole_number
from mccf.storage.inputs import check_outputs

if TYPE_CHECKING:
    import pandas as pd

    from mccf.data.scale import Scale
    from mccf.recommend.advisor import Advisor
    from mccf.report.grid import Grid


@click.command()
@click.argument("data")
@click.option("--user", help="A known user's id.")
@click.option("--rate", metavar="ITEM=RATING", multiple=True, help="A new person's rating.")
@click.option("--ratings", "ratings_file", type=options.FILE, help="A new person's ratings.")
@click.option("--all", "everyone", is_flag=True, help="Every known user's list, as CSV or into --output.")
@click.option("--similar", metavar="ITEM", help="The items most like this one, by its id or name.")
@click.option("--method", default="hybrid", show_default=True, help="A name, or FILE.py:CLASS.")
@click.option("--model", type=options.FILE, help="Use this saved model, updated with what is new in DATA.")
@click.option("--save-model", type=options.FILE, help="Also save the fitted or updated model.")
@click.option(
    "--rank-by",
    type=click.Choice(["chance", "rating"]),
    help="The chance of picking and liking an item, which is hybrid's own order, or the predicted rating.",
)
@options.k
@click.option("--threshold", type=float, help="Mark predictions below this rating. The default is 4 on five stars.")
@click.option("--weight", metavar="CRITERION=W", multiple=True, help="A weight, where the person's own sum to 1.")
@click.option("--min", "minimum", metavar="CRITERION=R", multiple=True, help="The least predicted rating.")
@click.option(
    "--where",
    metavar="FILTER",
    multiple=True,
    help='On an item attribute: place=Bali, place==Bali for that exact value, "price_usd<=150".',
)
@click.option("--among", metavar="A,B", multiple=True, help="List only the items with these ids.")
@click.option("--include-rated", is_flag=True, help="Also list items that the person has rated.")
@click.option("--pareto", metavar="A,B", help="Print the items that nothing beats on both.")
@click.option("--held-out", is_flag=True, help="Print the user's held-out ratings beside the predictions.")
@click.option("--output", "--out", "-o", type=options.FILE, help="Write .csv or .parquet.")
@options.seed
@options.training
@options.formats()
@options.reading("user")
def recommend(
    data: str,
    user: str | None,
    rate: tuple[str, ...],
    ratings_file: str | None,
    everyone: bool,
    similar: str | None,
    method: str,
    model: str | None,
    save_model: str | None,
    rank_by: str | None,
    k: int,
    threshold: float | None,
    weight: tuple[str, ...],
    minimum: tuple[str, ...],
    where: tuple[str, ...],
    among: tuple[str, ...],
    include_rated: bool,
    pareto: str | None,
    held_out: bool,
    output: str | None,
    seed: int,
    assignments: tuple[str, ...],
    workers: int | None,
    cluster: str | None,
    output_format: str,
    **reading: Any,
) -> None:
    """One person's list with reasons, or everyone's. With no --user or --rate, a list for someone new."""
    from mccf.api.training import fit_method, run_with_bars
    from mccf.data.attributes import parse_filters
    from mccf.experiments.experiment import Experiment
    from mccf.jobs.client import default_queue
    from mccf.models.saving import load_model
    from mccf.models.scoring import ranked_by
    from mccf.recommend.advisor import Advisor
    from mccf.report.advice_tables import held_out_grid, list_grid, pareto_grid, similar_grid
    from mccf.report.files import table_kind

    if sum(map(bool, (user is not None, rate, ratings_file, everyone, similar is not None))) > 1:
        raise MccfError("Choose one of --user, --rate, --ratings, --all and --similar.")
    if everyone and (weight or pareto):
        raise MccfError("--weight and --pareto are for one person, and don't go with --all.")
    if similar is not None and (weight or minimum or pareto or rank_by or include_rated):
        raise MccfError("--similar is for no one person, so only --where, --among and --k shape its list.")
    if held_out and (user is None or model):
        raise MccfError("--held-out needs --user, and a method to cross-validate in place of --model.")
    if held_out and (save_model or weight or minimum or where or among or pareto or rank_by or include_rated):
        raise MccfError("--held-out makes no list and keeps no model, so only --k and --threshold shape its table.")
    axes = options.comma_list(pareto)
    if axes is not None and len(axes) != 2:
        raise MccfError("--pareto takes two names, such as location,price_usd.")
    if output is not None:
        table_kind(output)
    whole_number("k", k, 1)
    filters = parse_filters(where)
    rated = _numbers("--rate", rate)
    weights = _numbers("--weight", weight)
    only = options.comma_lists(among)
    wishes: dict[str, Any] = {
        "minimums": _numbers("--min", minimum),
        "rank_by": rank_by,
        "among": only,
        "include_rated": include_rated,
    }
    chosen = options.chosen_methods(method, assignments)
    queue = default_queue(cluster, workers)
    ratings = options.load(data, reading)
    check_outputs([output, save_model], inputs=[ratings_file, model])
    _check_rated(rated, ratings.scale)
    if held_out:
        from mccf.data.splits import Split

        results = run_with_bars(Experiment(ratings, chosen, Split(seed=seed)), queue)
        frame = results.held_out(user, k, threshold)
        grid = held_out_grid(frame, results.labels, results.config(k, threshold))
        return _deliver(frame.drop(columns="row"), grid, output, output_format)
    if len(chosen) != 1:
        raise MccfError("--method takes one method.")

    (spec,) = chosen
    if model is None:
        if not spec.model.ranks_by_chance:
            ranked_by(spec.model, rank_by)  # refuses an order that it can't give, before it trains
        fitted = fit_method(ratings, spec, seed, queue)
    else:
        if assignments or (spec.is_ours and options.is_given("method")):
            say("--model holds its own method and settings, so --method and --set have no effect here.")
        fitted = load_model(model) if spec.is_ours else load_model(model, type(spec.model))
    if fitted.diagnostics.get("dead"):
        say("This network stayed dead after all its restarts, so its list is not to be trusted.")
    advisor = Advisor(fitted, ratings)
    if advisor.news:
        say(advisor.news)
    if save_model:
        advisor.model.save(save_model)
    if everyone:
        return _everyone(advisor, k, filters, wishes, output, output_format)
    if similar is not None:
        frame = advisor.similar(similar, k, where=filters, among=only)
        if frame.empty:
            say(f"No {ratings.about.item_noun} that qualifies has anything in common with this one.")
        return _deliver(frame, similar_grid(advisor, frame), output, output_format)

    own = [{"item": item, "overall": rating} for item, rating in rated.items()]
    advice = advisor.advise(
        user, k, ratings=own or ratings_file, weights=weights, where=filters, threshold=threshold, **wishes
    )
    for note in advice.notes:
        say(note)
    if axes is None:
        return _deliver(advice.items, list_grid(advisor, advice), output, output_format)
    frame = advice.pareto(*axes).query("unbeaten").drop(columns="unbeaten")
    return _deliver(frame, pareto_grid(frame, *advice.axes(*axes)), output, output_format)


def _check_rated(rated: dict[str, float], scale: "Scale") -> None:
    for item, rating in rated.items():
        if not scale.low <= rating <= scale.high:
            raise MccfError(f"--rate takes ratings from {scale}, not {item}={rating:g}.")


def _deliver(frame: "pd.DataFrame", grid: "Grid", output: str | None, output_format: str) -> None:
    from mccf.report.files import write_frames

    if output:
        write_frames(output, [frame])
    else:
        emit(output_format, frame, lambda: grid)


def _everyone(
    advisor: "Advisor", k: int, filters: dict[str, Any], wishes: dict[str, Any], output: str | None, output_format: str
) -> None:
    from mccf.report.files import stream_json, to_csv, write_frames
    from mccf.report.progress import bars

    total = len(advisor.user_ids)
    with bars(output is not None) as update:
        lists = advisor.everyone(
            k, filters, lambda done: update("users", done / total, f"{done:,} of {total:,}"), **wishes
        )
        if output is not None:
            write_frames(output, lists)
        elif output_format == "json":
            for text in stream_json(lists):
                write_data(text)
        else:
            for position, frame in enumerate(lists):
                write_data(to_csv(frame, header=position == 0))


def _numbers(option: str, texts: Sequence[str]) -> dict[str, float]:
    try:
        return {name.strip(): float(value) for name, value in (text.rsplit("=", 1) for text in texts)}
    except ValueError as error:
        raise MccfError(f"{option} takes NAME=NUMBER, not {' '.join(texts)!r}.") from error
