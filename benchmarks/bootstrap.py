"""The paired bootstrap beside scipy's percentile bootstrap, on 14,042 binary items."""

import timeit
import tracemalloc

import numpy as np
import scipy.stats
from harness import parser

from adjudge import stats


def main():
    resamples = 1000 if parser(__doc__).parse_args().quick else 10_000
    first, second = np.random.default_rng(0).random((2, 14_042)) < 0.8
    gaps = second.astype(float) - first

    def theirs():
        scipy.stats.bootstrap(
            (gaps,), np.mean, n_resamples=resamples, method="percentile", batch=500
        )

    ours = min(timeit.repeat(lambda: stats.paired_bootstrap(first, second, resamples), number=1))
    peer = min(timeit.repeat(theirs, number=1, repeat=2))
    print(
        f"{resamples:,} resamples: {ours * 1000:.1f} ms, {peer / ours:.0f} times as fast as scipy"
    )
    for many in (10 * resamples, 100 * resamples):
        tracemalloc.start()
        stats.paired_bootstrap(first, second, many)
        print(f"{many:,} resamples: peak {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
        tracemalloc.stop()


if __name__ == "__main__":
    main()
