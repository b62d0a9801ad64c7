"""Turns results into estimates and verdicts."""
