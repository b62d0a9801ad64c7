"""One module for each benchmark, with a `build(data, **options)` function."""
