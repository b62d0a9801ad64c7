"""Suites: items, how to prompt for them, and their grader."""
