"""Models that run in this process, through transformers.

torch is imported only when a provider opens, so a machine without it can coordinate a run.
"""
