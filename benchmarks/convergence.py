"""How soon Bayes@N and pass@k find a known true ranking: 11 simulated systems on 30 items."""

import numpy as np
from harness import parser

from adjudge.stats.ranks import drawn_scores, kendall_tau

KS, TRIALS = (1, 2, 4, 8), 8


def main():
    worlds = 3 if parser(__doc__).parse_args().quick else 100
    random = np.random.default_rng(0)
    taus = {k: [] for k in KS}
    for _ in range(worlds):
        skill = np.linspace(-1, 2, 11)[:, None] + random.normal(0, 1, (11, 30))
        rates = 1 / (1 + np.exp(random.normal(0, 2, 30) - skill))
        for k, drawn in drawn_scores(list(rates), TRIALS, KS, 50, random).items():
            truths = rates.mean(axis=1), (1 - (1 - rates) ** k).mean(axis=1)
            taus[k].append([kendall_tau(drawn, truth).mean() for truth in truths])
    for k in KS:
        by_mean, own = np.mean(taus[k], axis=0)
        name = "Bayes@N" if k == 1 else f"pass@{k}"
        print(f"{name}, {TRIALS} trials: tau {by_mean:.2f} to the true mean, {own:.2f} to its own")


if __name__ == "__main__":
    main()
