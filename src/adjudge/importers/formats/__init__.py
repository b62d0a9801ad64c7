"""One module for each other tool's files."""
