"""Asks systems, grades their replies and stores both."""
