import streamlit as st

from mccf.dashboard.shared import widgets
from mccf.dashboard.shared.activity import results_or_button
from mccf.dashboard.shared.controls import metric_choice
from mccf.dashboard.shared.navigation import page
from mccf.dashboard.shared.public_data import offer
from mccf.dashboard.shared.text import chart, plain, table
from mccf.dashboard.shared.workspace import switch_to, workspace
from mccf.experiments.experiment import Experiment
from mccf.paper import published
from mccf.paper import tables as paper
from mccf.paper.verdicts import verdict
from mccf.report.figures.results import beside_paper

with page("Does the paper reproduce?"):
    space = workspace()
    titles = {number: f"Table {number}: {paper.TITLES[number]}" for number in (6, 5, 3, 4)}
    number = widgets.segments("table", "Table", titles, label_visibility="collapsed", wrap=True, resets=["metric"])
    comparable = published.is_the_papers_data(space.ratings)
    with st.container():
        if not comparable:
            st.warning(paper.NOT_COMPARABLE, icon=":material/warning:")
            if space.name != "tripadvisor" and offer("tripadvisor"):
                switch_to("tripadvisor")
    # Always the paper's settings and folds, whatever the Train page has.
    experiment = Experiment(space.ratings, paper.paper_methods(number))
    results = results_or_button(space, experiment, f"Train Table {number}")
    if results is None:
        st.stop()

    sentences = [f"- {plain(sentence)}" for sentence in verdict(results, number)] if comparable else []
    with st.container():
        st.markdown("\n".join(sentences[:4]))
        if sentences[4:]:
            st.expander("The rest of the verdict").markdown("\n".join(sentences[4:]))
    frame = paper.paper_frame(results, number)
    metric = metric_choice(list(published.TABLE_6.columns)) if number == 6 else "MAE"
    rows, yardsticks = paper.chart_rows(results, frame, number, metric)
    if len(rows):
        chart(beside_paper(rows, metric, yardsticks))
    table(paper.paper_grid(results, number), f"table-{number}", lambda: frame)
