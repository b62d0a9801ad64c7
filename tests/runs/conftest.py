import pytest

from adjudge.runner import lines


@pytest.fixture
def short_waits(monkeypatch):
    monkeypatch.setattr(lines, "_FIRST_WAIT", 0.001)
    monkeypatch.setattr(lines, "_LONGEST_WAIT", 0.01)
    monkeypatch.setattr(lines, "_PATIENCE_WITH_REFUSALS", 0.5)
