"""Reference implementations of the window measures: plain loops that follow the definitions."""

import cmath
import math


def build_count_table(window, start=0):
    counts = [[0] * 3 for _ in range(4)]
    for position, base in enumerate(window.upper().decode(), start):
        if base in "ACGT":
            counts["ACGT".index(base)][position % 3] += 1
    return counts


def with_frequencies(measure):
    """Also pass f[base][frame] and its mean over the frames to `measure`. An empty frame gives NaN."""

    def apply_measure(counts, *arguments):
        totals = [sum(row[frame] for row in counts) for frame in range(3)]
        if 0 in totals:
            return math.nan
        f = [[row[frame] / totals[frame] for frame in range(3)] for row in counts]
        return measure(counts, f, [sum(row) / 3 for row in f], *arguments)

    return apply_measure


@with_frequencies
def compute_ami(counts, f, mean):
    def compute_information(lag):
        total = 0.0
        for i in range(4):
            for j in range(4):
                joint = sum(f[i][frame] * f[j][(frame + lag) % 3] for frame in range(3)) / 3
                total += joint * math.log2(joint / (mean[i] * mean[j])) if joint else 0
        return total

    return (compute_information(3) + compute_information(4) + compute_information(5)) / 3


def compute_renyi_entropy(probabilities, q):
    if q == 1:
        return -sum(p * math.log2(p) for p in probabilities if p)
    return math.log2(sum(p**q for p in probabilities if p)) / (1 - q)


@with_frequencies
def compute_position_information(counts, f, mean, q):
    frame_entropies = [compute_renyi_entropy([row[frame] for row in f], q) for frame in range(3)]
    return compute_renyi_entropy(mean, q) - sum(frame_entropies) / 3


@with_frequencies
def compute_deviation(counts, f, mean, p):
    distances = (abs(frequency - mean[base]) for base in range(4) for frequency in f[base])
    return sum(distance**p for distance in distances if distance > 1e-13)


@with_frequencies
def compute_fourier_power(counts, f, mean):
    return sum(abs(sum(row[t] * cmath.exp(-2j * math.pi * t / 3) for t in range(3)) / 3) ** 2 for row in f)


@with_frequencies
def compute_fourier_snr(counts, f, mean):
    noise = (1 - sum(frequency**2 for frequency in mean)) / (sum(map(sum, counts)) - 1)
    return compute_fourier_power(counts) / noise if noise > 1e-15 else math.nan


@with_frequencies
def compute_asymmetry(counts, f, mean):
    return sum(max(row) / (min(row) + 1) for row in counts)


def compute_gc_content(counts):
    total = sum(map(sum, counts))
    return (sum(counts[1]) + sum(counts[2])) / total if total else math.nan


def compute_gc_skew(counts):
    c, g = sum(counts[1]), sum(counts[2])
    return (g - c) / (g + c) if g + c else math.nan
