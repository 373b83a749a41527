"""The networks that correct the scores of a splice graph's exons and introns, from the sequence or from evidence."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from guiapp.genes.common.dense import Dense
from guiapp.genes.common.model_arrays import ArrayRecord, Stored
from guiapp.genes.eukaryote.site_network import SiteNetwork
from guiapp.runtime.arrays import Floats

OFFSET_SCALE = 2.0  # In nats.


class ArcInputs(NamedTuple):
    """Each table has the shape (input, arc)."""

    exon_table: Floats
    intron_table: Floats
    coding_scores: Floats  # Of the exons.


@dataclass(frozen=True, eq=False)
class ArcNetwork(ArrayRecord):
    """Two perceptrons. An exon's has a second output, which scales its coding score, so it can cancel a long ORF."""

    exon_layers: Annotated[tuple[Dense, ...], *(Stored(f"exon{index}_") for index in range(3))]
    intron_layers: Annotated[tuple[Dense, ...], *(Stored(f"intron{index}_") for index in range(3))]

    def score_arcs(self, inputs: ArcInputs) -> Floats:
        """Return the corrections of the exons and then of the introns, in nats."""
        exon_outputs = _run_layers(self.exon_layers, inputs.exon_table)
        return combine_outputs(exon_outputs, _run_layers(self.intron_layers, inputs.intron_table), inputs.coding_scores)


@dataclass(frozen=True, eq=False)
class Networks(ArrayRecord):
    """All that was fitted across species."""

    sites: Annotated[SiteNetwork, Stored("sites/")]
    sequence: Annotated[ArcNetwork, Stored("sequence/")]
    evidence: Annotated[ArcNetwork, Stored("evidence/")]


def combine_outputs(exon_outputs: Floats, intron_outputs: Floats, coding_scores: Floats) -> Floats:
    exon_scores = OFFSET_SCALE * exon_outputs[0] + np.tanh(exon_outputs[1] / 2) * coding_scores
    return np.concatenate((exon_scores, OFFSET_SCALE * intron_outputs[0]))


def _run_layers(layers: tuple[Dense, ...], table: Floats) -> Floats:
    for layer in layers[:-1]:
        table = layer(table)
    return layers[-1](table, rectify=False)
