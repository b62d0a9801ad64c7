"""What runs in the worker's own interpreter.

The worker loads this folder as a top-level package, so its modules use relative imports and the
standard library only. Every import here makes each fork slower.
"""
