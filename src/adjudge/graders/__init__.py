"""Graders read an attempt and give it a score."""
