"""Runs a model's program against tests, confined by the kernel."""

from adjudge.sandbox.inside.protocol import Job, Outcome, SandboxFailure
from adjudge.sandbox.pool import Sandbox

__all__ = ["Job", "Outcome", "Sandbox", "SandboxFailure"]
