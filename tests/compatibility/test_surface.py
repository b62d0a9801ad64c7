"""A program written against a release keeps working."""

from compatibility.surface import promised, surface


def test_nothing_promised_has_gone():
    assert sorted(promised() - surface()) == []


def test_whatever_is_public_was_promised_on_purpose():
    new = sorted(surface() - promised())
    assert new == [], "if these are meant to stay for good, run tests/compatibility/surface.py"
