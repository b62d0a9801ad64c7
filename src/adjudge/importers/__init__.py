"""Turns runs, tables and other tools' logs into Results."""
