"""Read a file, as people really save it, into `Ratings`.

The steps, and the modules to start from:

1. `files` opens any format as tables of text (`table`), with `headers` finding the column names.
2. `sheets` chooses the table that holds the ratings, and gives it a row for each response.
3. `roles` gives each column a role, from the user's `options`, a recipe, or else the `rules`.
4. `scales` and `dates` parse the ratings and their times. Doubts become `questions`.
5. `reader` builds the ratings, and `proposal` records every decision as a recipe.
"""
