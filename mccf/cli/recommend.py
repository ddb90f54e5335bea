"""The `mccf recommend` command: one person's list, everyone's, similar items, or held-out predictions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from mccf.cli import options
from mccf.cli.output import say, write_data
from mccf.errors import MccfError, whole_number
from mccf.storage.inputs import check_outputs, protect_input

if TYPE_CHECKING:
    from mccf.data.ratings import Ratings
    from mccf.data.scale import Scale
    from mccf.experiments.methods import MethodSpec
    from mccf.jobs.client import Queue
    from mccf.models.base import Model
    from mccf.recommend.advisor import Advisor
    from mccf.report.answer import Table


@click.command()
@click.argument("data", required=False)
@click.option("--user", help="A known user's id.")
@click.option("--rate", metavar="ITEM=RATING", multiple=True, help="A new person's rating.")
@click.option("--ratings", "ratings_file", type=options.FILE, help="A new person's ratings.")
@click.option("--all", "everyone", is_flag=True, help="Every known user's list, as CSV or into --output.")
@click.option("--similar", metavar="ITEM", help="The items most like this one, by its id or name.")
@click.option("--method", default="hybrid", show_default=True, help="A name, or FILE.py:CLASS.")
@click.option(
    "--model", "model_file", type=options.FILE, help="Use this saved model. DATA is then optional, and updates it."
)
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
@click.option(
    "--exclude", metavar="A,B", multiple=True, help="Leave out these ids, or a file's pairs of user and item."
)
@click.option("--include-rated", is_flag=True, help="Also list items that the person has rated.")
@click.option("--pareto", metavar="A,B", help="Print the items that nothing beats on both.")
@click.option("--held-out", is_flag=True, help="Print the user's held-out ratings beside the predictions.")
@click.option("--output", "--out", "-o", type=options.FILE, help="Write .csv or .parquet.")
@options.seed
@options.training
@options.formats()
@options.reading("user")
def recommend(
    data: str | None,
    user: str | None,
    rate: tuple[str, ...],
    ratings_file: str | None,
    everyone: bool,
    similar: str | None,
    method: str,
    model_file: str | None,
    save_model: str | None,
    rank_by: str | None,
    k: int,
    threshold: float | None,
    weight: tuple[str, ...],
    minimum: tuple[str, ...],
    where: tuple[str, ...],
    among: tuple[str, ...],
    exclude: tuple[str, ...],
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
    # Like those below, these imports are here to keep the command's start quick.
    from mccf.data.attributes import parse_filters
    from mccf.jobs.client import default_queue
    from mccf.models.final import known_ratings
    from mccf.models.scoring import check_takes_new_users
    from mccf.recommend.advisor import Advisor
    from mccf.report.files import table_kind
    from mccf.report.lists.tables import list_table, pareto_table, similar_table

    subjects = [user is not None, rate, ratings_file, everyone, similar is not None]
    has_personal_options = any([weight, minimum, pareto, rank_by, include_rated])
    if sum(map(bool, subjects)) > 1:
        raise MccfError("Choose one of --user, --rate, --ratings, --all and --similar.")
    if data is None and model_file is None:
        raise MccfError("Give DATA, or a saved model in --model.")
    if everyone and (weight or pareto):
        raise MccfError("--weight and --pareto are for one person, and don't go with --all.")
    if similar is not None and has_personal_options:
        raise MccfError("--similar is for no one person, so only --where, --among and --k shape its list.")
    if held_out and (user is None or model_file):
        raise MccfError("--held-out needs --user, and a method to cross-validate in place of --model.")
    if held_out and (has_personal_options or where or among or exclude or save_model):
        raise MccfError("--held-out makes no list and keeps no model, so only --k and --threshold shape its table.")
    axes = options.comma_list(pareto)
    if axes is not None and len(axes) != 2:
        raise MccfError("--pareto takes two names, such as location,price_usd.")
    if output is not None:
        table_kind(output)  # refuses an unknown extension
    whole_number("k", k, 1)

    filters = parse_filters(where)
    rating_by_item = _parse_numbers("--rate", rate)
    weights = _parse_numbers("--weight", weight)
    list_options: dict[str, Any] = {
        "k": k,
        "where": filters,
        "among": options.comma_lists(among),
        "exclude": _exclusions(exclude),
        "minimums": _parse_numbers("--min", minimum),
        "rank_by": rank_by,
        "include_rated": include_rated,
    }
    methods = options.chosen_methods(method, assignments)
    queue = default_queue(cluster, workers)
    if not held_out and len(methods) != 1:
        raise MccfError("--method takes one method.")
    check_outputs([output, save_model], inputs=[model_file])
    model = None if model_file is None else load_saved_model(model_file, methods[0], has_settings=bool(assignments))
    ratings = known_ratings(model) if data is None and model else options.load(str(data), reading)
    check_outputs([output, save_model], inputs=[ratings_file])
    _check_on_scale(rating_by_item, ratings.scale)
    if held_out:
        table = _cross_validate(ratings, methods, seed, queue, user, k, threshold)
        _write_table(table, output, output_format)
        return

    if model is None:
        if rate or ratings_file:
            check_takes_new_users(methods[0].model)
        model = _fit(ratings, methods[0], seed, queue, rank_by)
    if model.diagnostics.get("dead"):
        say("This network stayed dead after all its restarts, so its list is not to be trusted.")
    advisor = Advisor(model, ratings)
    if advisor.news:
        say(advisor.news)
    if save_model:
        advisor.model.save(save_model)

    if everyone:
        _write_everyones_lists(advisor, list_options, output, output_format)
        return
    if similar is not None:
        items = advisor.similar(similar, k, where=filters, among=list_options["among"], exclude=list_options["exclude"])
        if items.empty:
            say(f"No {ratings.about.item_noun} that qualifies has anything in common with this one.")
        table = similar_table(advisor, items)
    else:
        typed_ratings = [{"item": item, "overall": rating} for item, rating in rating_by_item.items()]
        new_ratings = typed_ratings or ratings_file
        advice = advisor.advise(user, ratings=new_ratings, weights=weights, threshold=threshold, **list_options)
        for note in advice.notes:
            say(note)
        variety = advisor.variety(advice.rank_by) if len(advice.items) else None
        if variety and variety.is_hardly_personal:
            say(variety.describe(ratings.about))
        table = list_table(advisor, advice) if axes is None else pareto_table(advice, *axes)
    _write_table(table, output, output_format)


def _parse_numbers(flag: str, texts: Sequence[str]) -> dict[str, float]:
    """Parse an option's NAME=NUMBER pairs."""
    numbers = {}
    try:
        for text in texts:
            name, number = text.rsplit("=", 1)
            numbers[name.strip()] = float(number)
    except ValueError as error:
        raise MccfError(f"{flag} takes NAME=NUMBER, not {' '.join(texts)!r}.") from error
    return numbers


def _exclusions(typed: Sequence[str]) -> Any:
    """Return the ids that --exclude lists, or the table in the file that it names."""
    if len(typed) != 1 or not typed[0].lower().endswith((".csv", ".tsv", ".parquet", ".xlsx")):
        return options.comma_lists(typed)
    from mccf.data.reading.reader import errors_about
    from mccf.evaluation.score import checked_frame, read_columns

    protect_input(typed[0])
    with errors_about(typed[0]):
        columns = read_columns(typed[0])
        pairs = checked_frame(columns, ["user", "item"] if "user" in columns else ["item"], [], []).astype("str")
    return pairs if "user" in pairs else pairs["item"].tolist()


def _check_on_scale(rating_by_item: dict[str, float], scale: "Scale") -> None:
    for item, rating in rating_by_item.items():
        if not scale.low <= rating <= scale.high:
            raise MccfError(f"--rate takes ratings from {scale}, not {item}={rating:g}.")


def _fit(ratings: "Ratings", method: "MethodSpec", seed: int, queue: "Queue", rank_by: str | None) -> "Model":
    """Fit a method on all the ratings. An order that it can't give is refused before it trains."""
    from mccf.api.training import fit_method
    from mccf.models.scoring import ranked_by

    if not method.model.ranks_by_chance:
        ranked_by(method.model, rank_by)
    return fit_method(ratings, method, seed, queue)


def load_saved_model(path: str, method: "MethodSpec", has_settings: bool) -> "Model":
    """Load a saved model. `method` matters only if it is the user's own class, which the file can't supply."""
    from mccf.models.loading import load_model

    if has_settings or (method.is_built_in and options.is_given("method")):
        say("--model holds its own method and settings, so --method and --set have no effect here.")
    return load_model(path) if method.is_built_in else load_model(path, type(method.model))


def _cross_validate(
    ratings: "Ratings",
    methods: "list[MethodSpec]",
    seed: int,
    queue: "Queue",
    user: str | None,
    k: int,
    threshold: float | None,
) -> "Table":
    """Cross-validate the methods, and return a user's held-out ratings beside their predictions."""
    from mccf.api.training import run_with_bars
    from mccf.data.splits import Split
    from mccf.experiments.experiment import Experiment
    from mccf.experiments.predictions import held_out_ratings
    from mccf.report.lists.tables import held_out_table

    comparison = run_with_bars(Experiment(ratings, methods, Split(seed=seed)), queue)
    config = comparison.config(k, threshold)
    return held_out_table(comparison, held_out_ratings(comparison, user, config), config)


def _write_table(table: "Table", output: str | None, output_format: str) -> None:
    """Write a table to the output file, or else to standard output."""
    from mccf.cli.answer import emit_table
    from mccf.report.files import write_frames

    if output:
        write_frames(output, [table.frame])
    else:
        emit_table(table, output_format)


def _write_everyones_lists(
    advisor: "Advisor", list_options: dict[str, Any], output: str | None, output_format: str
) -> None:
    """Stream every user's list to the output file, or else to standard output as JSON or CSV."""
    from mccf.recommend.list_counter import ListCounter
    from mccf.report.files import stream_json, to_csv, write_frames
    from mccf.report.progress import progress_bars

    total = len(advisor.user_ids)
    with progress_bars(output is not None) as update_bar:

        def show_progress(done: int) -> None:
            update_bar("users", done / total, f"{done:,} of {total:,}")

        frames = ListCounter(advisor, advisor.everyone(on_users=show_progress, **list_options))
        if output is not None:
            write_frames(output, frames)
        elif output_format == "json":
            for text in stream_json(frames):
                write_data(text)
        else:
            for position, frame in enumerate(frames):
                write_data(to_csv(frame, header=position == 0))
    if frames.note:
        say(frames.note)
