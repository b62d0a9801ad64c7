"""Runs model-written programs in isolation."""
