"""One module for each report, which says what the report shows and in what order."""
