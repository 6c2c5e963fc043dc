"""Permutation tests of one pair's cross-correlation, on blocks that are cut between bursts."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from headtrace.arrays import Floats, Ints

RATE_HZ = 15.0
SURROGATES = 999
ALPHA = 0.05
LEAST_S = 8.0
"""Less than this holds too few bursts to shuffle."""

_BLOCK_S = 4.0
_BLOCKS = 4, 32
"""The fewest and the most. Longer blocks in a long recording keep the cost linear."""


class Outcome(NamedTuple):
    r: Floats
    chance_r: Floats
    """At each lag. `r` passes `chance_r` somewhere just if `p_value` is under `ALPHA`."""
    p_value: float
    effect_size: float


def scores_for_tests(scores: Floats) -> Floats:
    """(2, n), cut by under 2% to a length whose FFT is quick."""
    size = scores.shape[1]
    while scipy.fft.next_fast_len(size) != size:
        size -= 1
    return scores[:, :size].astype(np.float32)


def against_shuffled_blocks(scores: Floats, reach: int) -> Outcome:
    """Is the best correlation within `reach` samples above what it is when the first person's
    blocks are put in another order, and started at another time?"""
    (first, second), edges = scores, _block_edges(scores[0], reach)
    size, lengths, rng = len(first), np.diff(edges), np.random.default_rng(0)
    orders = rng.permuted(np.tile(np.arange(len(lengths)), (SURROGATES + 1, 1)), axis=1)
    starts = np.empty_like(orders)
    np.put_along_axis(starts, orders, lengths[orders].cumsum(axis=1) - lengths[orders], axis=1)
    starts += rng.integers(size, size=(len(starts), 1))
    starts[0] = edges[:-1]  # the real pair
    # One FFT gives a block's products at every place that a surrogate can move it to.
    spectrum, r = scipy.fft.rfft(second), np.zeros((len(starts), 2 * reach + 1), np.float32)
    for block, places in zip(np.split(first, edges[1:-1]), starts.T, strict=True):
        products = scipy.fft.irfft(scipy.fft.rfft(block, size).conj() * spectrum, size) / size
        r += sliding_window_view(np.pad(products, reach, "wrap"), 2 * reach + 1)[places % size]
    # Cuts blur the spectrum a little, which would make chance seem smaller than it is. Plain
    # shifts keep the spectrum, but are too few for a test, so they give only the spread.
    shifted = scipy.fft.irfft(scipy.fft.rfft(first).conj() * spectrum, size) / size
    r[1:] *= shifted.std() / max(r[1:].std(), 1e-9)
    return _outcome(r, np.ones(r.shape[1]))


def against_swapped_roles(scores: Floats, reach: int) -> Outcome:
    """Does one follow the other more than the reverse? `r` is the correlation at a lag less that
    at the opposite lag, in which whatever reaches both at once cancels. Surrogates swap who is who
    in random blocks."""
    leads = _leads_by_block(scores, reach)
    leads = np.hstack([-leads[:, :0:-1], leads])
    # Short lags vary far less than long ones, and would never be the best without this scale.
    return _outcome(_swaps(len(leads)) @ leads, np.linalg.norm(leads, axis=0).clip(min=1e-4))


def lead_sign(scores: Floats, r: Floats) -> int:
    """1 if the first person leads, -1 if the second, 0 if swapping their roles gives as much.

    `r` is their correlation by lag. Weights that no swap can change pick out the lags that matter.
    """
    reach = len(r) // 2
    leads = _leads_by_block(scores, reach) @ (r + r[::-1])[reach:].clip(min=0) ** 2
    totals = np.abs(_swaps(len(leads)) @ leads)
    return int(np.sign(leads.sum())) * (p_value(totals[0], totals[1:]) < ALPHA)


def _leads_by_block(scores: Floats, reach: int) -> Floats:
    """(blocks, lags from 0): what each adds to the correlation at a lag less that at minus it."""
    (first, second), edges = scores, _block_edges(scores.max(axis=0), reach)
    later = sliding_window_view(np.pad(scores, ((0, 0), (0, reach))), reach + 1, axis=1)
    leads = [first[a:b] @ later[1, a:b] - second[a:b] @ later[0, a:b] for a, b in pairwise(edges)]
    return np.array(leads, float) / len(first)


def _swaps(blocks: int) -> Floats:
    """A sign for each block: none swapped in the first row, and at random in the others."""
    return np.vstack(
        [np.ones(blocks), np.random.default_rng(0).choice([-1, 1], (SURROGATES, blocks))]
    )


def p_value(real: float, chance: Floats) -> float:
    """The real arrangement counts as one of those that chance could give."""
    return (1 + int(np.count_nonzero(chance >= real - 1e-12))) / (1 + len(chance))


def _outcome(r: Floats, scale: Floats) -> Outcome:
    """The first row of `r` is the real pair's. Each row's best lag counts, as the real one does."""
    best = (r / scale).max(axis=1)
    real, chance = best[0], best[1:]
    critical = np.sort(chance)[1 - round(ALPHA * len(best))]
    effect_size = (real - chance.mean()) / chance.std() if chance.std() > 1e-9 else np.nan
    return Outcome(r[0].astype(float), critical * scale, p_value(real, chance), effect_size)


def _block_edges(scores: Floats, reach: int) -> Ints:
    """From 0 to the length: about evenly spaced, each at the quietest moment nearby."""
    count = int(np.clip(len(scores) // max(_BLOCK_S * RATE_HZ, reach), *_BLOCKS))
    length = len(scores) / count
    nearby = np.arange(-int(0.4 * length), int(0.4 * length) + 1)
    places = (np.arange(1, count) * length).astype(int)[:, None] + nearby
    activity = scipy.ndimage.uniform_filter1d(scores, round(RATE_HZ / 2))[places]
    return np.r_[0, places[np.arange(count - 1), activity.argmin(axis=1)], len(scores)]
