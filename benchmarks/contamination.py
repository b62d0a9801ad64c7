"""How often `contamination` flags an honest system, and how often one that saw the public items."""

import numpy as np
from harness import parser
from scipy.special import expit

from adjudge.stats.leads import excess_leads

# The systems' skills, the items on each side, and the share of public items that the first saw.
CASES = [
    ([0, 0], 10, 0),
    ([0] * 5, 200, 0),
    ([-2, -1, 0, 1, 2], 200, 0),
    ([1, -2, -2.5, -3], 1000, 0),
    ([0, -5, -5], 100, 0),
    ([0, 0], 20, 1),
    ([0, -1, 0, 1], 20, 1),
    ([0, -1, 0, 1], 50, 0.5),
    ([0, -1, 0, 1], 300, 0.5),
]


def flagged(random, skills, items, seen):
    """By both tests, and by the first alone. With no leak, flagging any system counts."""
    public = np.arange(2 * items) < items
    rates = expit(np.array(skills)[:, None] - random.normal(~public))
    rates[0, public & (random.random(2 * items) < seen)] = 1
    leads = excess_leads((random.random(rates.shape) < rates).astype(float), public, None)
    watched = leads[:1] if seen else leads
    return any(one.suspect for one in watched), any(one.p_value < 0.05 for one in watched)


def main():
    runs = 50 if parser(__doc__).parse_args().quick else 2000
    for skills, items, seen in CASES:
        random = np.random.default_rng(0)
        both, first = np.mean([flagged(random, skills, items, seen) for _ in range(runs)], axis=0)
        print(
            f"skills {skills}, {items:,} items a side, {seen:.0%} seen: "
            f"{both:.1%} flagged, {first:.1%} by the first test alone"
        )


if __name__ == "__main__":
    main()
