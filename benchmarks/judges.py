"""Bradley-Terry beside evalica, and the coverage of the intervals on judged results.

python benchmarks/judges.py [--quick] [--only speed|coverage|tuning]
"""

import gzip
import json
import time
from collections import Counter
from itertools import product

import evalica
import numpy as np
from harness import DATA, parser
from scipy.special import expit

from adjudge.judging.audit import audit_judge
from adjudge.judging.disagreements import disagreements_in
from adjudge.judging.tuning import set_aside_labels
from adjudge.judging.verdicts import Case, Verdicts
from adjudge.judging.win_rates import WinRates
from adjudge.stats import mean
from adjudge.stats.agreement import kappa
from adjudge.stats.bradley_terry import bradley_terry
from adjudge.stats.kappa_difference import kappa_difference
from adjudge.stats.length_control import length_controlled
from adjudge.stats.prediction_powered import prediction_powered

RANDOM = np.random.default_rng(0)


def main():
    flags = parser(__doc__)
    flags.add_argument("--only", choices=["speed", "coverage", "tuning"])
    options = flags.parse_args()
    if options.only in (None, "speed"):
        speed(*((20_000, 20) if options.quick else (1_000_000, 100)))
    if options.only in (None, "coverage"):
        draws = 50 if options.quick else 2000
        corrected_win_rates(draws)
        other_intervals(draws // 2)
    if options.only in (None, "tuning"):
        tuned_judges(20 if options.quick else 1000)
        kappa_differences(50 if options.quick else 1000)


def votes(number, strengths, prompts=1, prompt_spread=0.0):
    """Each prompt shifts each system's strength, which makes its votes alike."""
    systems = len(strengths)
    first = RANDOM.integers(0, systems, number)
    second = (first + RANDOM.integers(1, systems, number)) % systems
    prompt = np.arange(number) % prompts
    on_prompt = strengths + RANDOM.normal(0, prompt_spread, (prompts, systems))
    chance = expit(on_prompt[prompt, second] - on_prompt[prompt, first])
    return first, second, RANDOM.binomial(2, chance) / 2, prompt


def seconds(work):
    """CPU time, of all threads."""
    started = time.process_time()
    work()
    return time.process_time() - started


def speed(number, systems):
    first, second, shares, prompt = votes(number, RANDOM.normal(0, 0.7, systems), 1000)
    winner = {0: evalica.Winner.X, 0.5: evalica.Winner.Draw, 1: evalica.Winner.Y}
    given = first.tolist(), second.tolist(), [winner[share] for share in shares.tolist()]
    theirs = seconds(
        lambda: evalica.bootstrap(
            evalica.bradley_terry, *given, n_resamples=20, bootstrap_method="percentile"
        )
    )
    print(f"{number:,} votes on {systems} systems; evalica, 20 resamples: {theirs:.1f} s")
    for name, clusters in (("independent votes", None), ("1,000 prompts", prompt)):
        ours = seconds(lambda c=clusters: bradley_terry(first, second, shares, c))
        print(f"  adjudge, 1,000 resamples, {name}: {ours:.1f} s ({ours / theirs:.2f} of that)")


def report(name, found, truth):
    covered = np.mean([one.low <= truth <= one.high for one in found])
    width = np.mean([one.high - one.low for one in found])
    print(f"  {name}: covers {covered:.1%}, mean width {width:.3f}")
    return width


def corrected_win_rates(draws):
    def biased(rate, bias):
        people = (RANDOM.random(1000) < rate).astype(float)
        return people, np.where(RANDOM.random(1000) < bias, 1.0, people)

    cases = {
        f"People {rate:.0%}, and a judge that always favours one side on {bias:.0%}": (
            rate,
            [biased(rate, bias) for _ in range(draws)],
        )
        for rate, bias in ((0.45, 0.25), (0.85, 0.4))
    }
    if (DATA / "pandalm").is_dir():
        people, judged = pandalm()
        picks = RANDOM.integers(0, len(people), (draws, len(people)))
        cases["PandaLM, GPT-3.5"] = people.mean(), [(people[p], judged[p]) for p in picks]
    for name, (truth, samples) in cases.items():
        print(f"{name}; 100 labels")
        seen = [(f, np.where(np.arange(len(y)) < 100, y, np.nan)) for y, f in samples]
        report("judge alone", [mean(f) for f, _ in seen], truth)
        alone = report("labels alone", [mean(y) for _, y in seen], truth)
        both = report("corrected", [prediction_powered(f, y) for f, y in seen], truth)
        print(f"  100 labels are worth {100 * (alone / both) ** 2:.0f}")


def pandalm():
    def load(name):
        return json.loads(gzip.decompress((DATA / "pandalm" / f"{name}.json.gz").read_bytes()))

    shares = {"1": 0, "0": 0.5, "Tie": 0.5, "2": 1, "garbage": np.nan}
    labels = [Counter(str(row[f"annotator{n}"]) for n in "123") for row in load("testset-v1")]
    judged = [shares[row["gpt_result"]] for row in load("gpt-3.5-turbo-testset-v1")]
    return np.array([shares[one.most_common(1)[0][0]] for one in labels]), np.array(judged)


def other_intervals(draws):
    def agreement(items, truth):
        first, other = RANDOM.choice(3, (2, items), p=[0.42, 0.47, 0.11])
        return kappa(first.tolist(), np.where(RANDOM.random(items) < truth, first, other).tolist())

    def at_equal_length():
        gaps = RANDOM.normal(100, 200, 200)
        return length_controlled(RANDOM.random(200) < expit(1.5 * np.tanh(gaps / 200)), gaps)

    def strength(prompts):
        first, second, shares, prompt = votes(600, np.zeros(5), prompts, 0.7)
        return bradley_terry(first, second, shares, prompt, resamples=200).estimates()[0]

    print("Other intervals")
    for items in (30, 100):
        report(f"kappa of 0.4, {items} labels", [agreement(items, 0.4) for _ in range(draws)], 0.4)
    report("length control, 200 prompts", [at_equal_length() for _ in range(draws)], 0.5)
    for prompts in (10, 100):
        report(f"strength, {prompts} prompts", [strength(prompts) for _ in range(draws)], 0)


def tuned_judges(draws):
    """Each round, the judge learns the listed disagreements by heart, and more may be labelled."""

    def tuned(batches):
        people = np.where(RANDOM.random(400) < 0.45, "B", "A").tolist()
        marks = np.where(RANDOM.random(400) < 0.6, "B", people).tolist()
        cases = [Case(str(n), f"item {n}", {"j": {"AB": marks[n]}}, key=str(n)) for n in range(400)]
        verdicts, labelled = Verdicts(cases), 0
        for round_, batch in enumerate(batches):
            if round_:
                for one in disagreements_in(verdicts, None):
                    cases[int(one.item)].given["j"]["AB"] = one.human
                for case in cases[:labelled]:
                    case.predates_judge = True
            for n in range(labelled, labelled + batch):
                cases[n].people["me"] = people[n]
            labelled += batch
        trusted_by_all = audit_judge(verdicts, "j").trusted
        set_aside_labels(cases, {})
        corrected = WinRates(cases, ["j"], False).corrected()
        return corrected, trusted_by_all, audit_judge(verdicts, "j").trusted

    # The labels that are made at the start, and after each round.
    plans = {
        "one round": [100, 0],
        "five rounds": [100, 0, 0, 0, 0, 0],
        "ten rounds, with 20 more labels after each": [100, *[20] * 10],
        "five rounds, then 210 newer labels": [100, 0, 0, 0, 0, 210],
    }
    print("A judge with a true kappa of 0.38, tuned on 100 labels of 400 prompts")
    for name, batches in plans.items():
        found, by_all, by_fair = zip(*(tuned(batches) for _ in range(draws)), strict=True)
        report(f"{name}; corrected", found, 0.45)
        print(
            f"    validated: {np.mean(by_fair):.1%}; were all labels counted: {np.mean(by_all):.1%}"
        )


def kappa_differences(draws):
    def difference(items, kappas, alike):
        people, *others = RANDOM.choice(3, (3, items), p=[0.42, 0.47, 0.11])
        lucks = RANDOM.random((2, items))
        first, second = (
            np.where(lucks[0 if alike else at] < truth, people, others[0 if alike else at]).tolist()
            for at, truth in enumerate(kappas)
        )
        return kappa_difference(people.tolist(), first, second)

    print("Differences in kappa")
    for items, kappas, alike in product((30, 100), ((0.5, 0.5), (0.5, 0.55), (0.4, 0.8)), (0, 1)):
        found = [difference(items, kappas, alike) for _ in range(draws)]
        errors = "alike" if alike else "apart"
        report(f"{items} labels, {kappas}, erring {errors}", found, kappas[1] - kappas[0])


if __name__ == "__main__":
    main()
