"""Compares mathematical answers by meaning. Only the worker process imports SymPy."""
