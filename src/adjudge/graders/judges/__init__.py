"""What a model judge is asked to rate, what its verdicts add up to, and how far to believe it."""
