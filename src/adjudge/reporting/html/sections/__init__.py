"""One module for each topic of the report, which turns computed objects into parts."""
