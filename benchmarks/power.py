"""The power that `size` promises, beside what simulation under its assumptions delivers."""

import numpy as np
from harness import parser

import adjudge
from adjudge import stats

CASES = ((0.5, 0.1, 1), (0.8, 0.05, 1), (0.5, 0.3, 1), (0.5, 0.1, 4), (0.7, 0.15, 16))


def main():
    runs = 20 if parser(__doc__).parse_args().quick else 1500
    random = np.random.default_rng(0)
    for rate, gain, trials in CASES:
        plan = adjudge.size(rate=rate, difference=gain, trials=trials)

        def scores(mean, items=plan.items, trials=trials):
            return random.random((items, trials)) < random.beta(mean, 1 - mean, (items, 1))

        verdicts = [
            stats.difference(scores(rate), scores(rate + gain)).verdict for _ in range(runs)
        ]
        print(
            f"{rate} + {gain}, {trials} trials, {plan.items:,} items: promised {plan.power:.1%}, "
            f"delivered {verdicts.count('better') / runs:.1%}"
        )


if __name__ == "__main__":
    main()
