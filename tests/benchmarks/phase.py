"""Fits the weights of the Fourier phase, and measures how often its colour gives the annotated frame and strand."""

import numpy as np

from guiapp.coding.counts import compute_count_tables
from guiapp.coding.phase import compute_frame_weights
from guiapp.genome.reading_frames import compute_piece_frames
from tests.benchmarks.harness import load_genome, make_parser, print_table

TRAINING_GENOMES = (
    "prok/saureus_502a", "prok/synechocystis", "prok/halobacterium_r1", "prok/aeropyrum", "prok/hpylori_26695",
    "prok/caulobacter_cb15", "euk/dmelanogaster_1pct", "euk/pfalciparum_chr1_2",
)  # fmt: skip
TEST_GENOMES = (
    "prok/ecoli_k12", "prok/mtuberculosis_h37rv", "prok/rprowazekii", "prok/bsubtilis_168", "prok/mjannaschii",
    "euk/scerevisiae", "euk/athaliana_1pct", "euk/human_3x2mb",
)  # fmt: skip
WINDOW, STEP = 270, 99
TRAINING_WINDOW_COUNT = 3000  # For each genome.


def read_windows(genome):
    """Return the count tables of windows, and the annotated frame at each one's centre, or -1 outside CDS."""
    genes, tables, frames = genome.annotations[0].features.select_kind("CDS"), [], []
    for sequence in genome.sequences.values():
        cds, labels = genes.take(genes.seqid.is_in(sequence.name)), np.full(sequence.length, -1, np.int8)
        for start, end, frame in zip(cds.piece_start, cds.piece_end, compute_piece_frames(cds), strict=True):
            labels[start:end] = frame
        starts = np.arange(0, sequence.length - WINDOW, STEP)
        tables.append(compute_count_tables(sequence.get_encoded_bases(), starts, WINDOW))
        frames.append(labels[starts + WINDOW // 2])
    tables, frames = np.concatenate(tables), np.concatenate(frames)
    is_complete = tables.sum(axis=(1, 2)) == WINDOW
    return tables[is_complete], frames[is_complete]


def fit_weights(shared):
    """Fit a multinomial logistic regression over the six frames by Newton's method, and print its weights."""
    inputs, labels = [], []
    for name in TRAINING_GENOMES:
        counts, frames = read_windows(load_genome(shared, name))
        rows = np.random.default_rng(0).permutation(np.flatnonzero(frames >= 0))[:TRAINING_WINDOW_COUNT]
        counts = counts[rows]
        forward = np.stack([np.roll(counts, -frame, axis=2) for frame in range(3)], axis=1)
        by_frame = np.concatenate([forward, forward[:, :, ::-1, ::-1]], axis=1).reshape(-1, 6, 12)
        gc_excess = counts[:, 1:3].sum(axis=(1, 2))[:, None, None] / WINDOW - 0.5
        inputs.append(np.concatenate([by_frame, gc_excess * by_frame], axis=2))
        labels.append(frames[rows])
    x, y, weights = np.concatenate(inputs), np.concatenate(labels), np.zeros(24)
    # A base's mean over the codon positions is not part of the period-3 component.
    x = (x.reshape(-1, 3) - x.reshape(-1, 3).mean(axis=1, keepdims=True)).reshape(x.shape)
    for _ in range(12):
        scores = x @ weights
        probabilities = np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
        centred = x - np.einsum("nf,nfk->nk", probabilities, x)[:, None]
        scaled = (centred * np.sqrt(probabilities)[:, :, None]).reshape(-1, 24)
        gradient = centred[np.arange(len(y)), y].sum(axis=0) - weights
        weights += np.linalg.solve(scaled.T @ scaled + np.eye(24), gradient)
    print(weights.reshape(2, 4, 3).round(3).tolist())


def measure_accuracy(shared):
    rows = []
    for name in TEST_GENOMES:
        counts, frames = read_windows(load_genome(shared, name))
        weights, is_coding = compute_frame_weights(counts), frames >= 0
        called, strength = weights.argmax(axis=0), weights.max(axis=0)
        is_strong, is_correct = strength >= 0.5, called == frames
        fractions = (
            np.mean((is_correct & (strength > 0))[is_coding]),
            np.mean(is_strong[is_coding]),
            np.mean(is_correct[is_coding & is_strong]),
            np.mean((called // 3 == frames // 3)[is_coding & is_strong]),
            np.mean(is_strong[~is_coding]),
        )
        rows.append([name.split("/")[1], *(f"{100 * fraction:.0f}" for fraction in fractions)])
    columns = (
        "CDS: right colour",
        "CDS: strong colour",
        "Strong: right frame",
        "Strong: right strand",
        "Noncoding: strong",
    )
    print_table(["Genome", *columns], rows)


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--fit", action="store_true", help="Print the weights for guiapp/coding/phase.py.")
    options = parser.parse_args()
    (fit_weights if options.fit else measure_accuracy)(options.shared)
