"""The answer to "Which method is best?", described once for the pages, the command, Python and the HTML report."""
