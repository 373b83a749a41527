"""A Framescope plugin: purines gather in one position of the codon."""

from guiapp import Parameter, WindowMeasure

ADENINE = Parameter("adenine", 1.0, "How much an A counts, beside a G.", minimum=0, maximum=2)


def purine_contrast(counts, adenine):
    """`counts` has shape (windows, 4 bases in the order ACGT, 3 frames)."""
    shares = (adenine * counts[:, 0] + counts[:, 2]) / counts.sum(axis=1)
    return shares.max(axis=1) - shares.min(axis=1)


MEASURE = WindowMeasure(
    "purines",
    "Purine contrast",
    "The share of purines in their richest frame, less that in their poorest. It is high in genes.",
    purine_contrast,
    [ADENINE],
)
