"""The answer to "what should we improve?", described once for the page, the command, the report and the workbook."""
