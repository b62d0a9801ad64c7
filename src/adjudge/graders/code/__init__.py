"""Grades Python code by running an item's tests on it in the sandbox."""

from adjudge.graders.code.grader import CodeGrader

__all__ = ["CodeGrader"]
