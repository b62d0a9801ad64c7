"""Finds the answer that a reply commits to, without looking at the target's value."""
