"""Transposons, duplications and tandem repeats, found from the genome's own k-mers."""

from collections.abc import Collection

import numpy as np

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.parameter import Parameter, Settings
from guiapp.analysis.plugin import Plugin
from guiapp.genome.columns import CategoricalColumn, compute_offsets
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.runtime.arrays import Array
lazy from guiapp.coding.repeats.features import build_features, select_repeats
lazy from guiapp.coding.repeats.finder import find_overlapping, get_repeats, shift_records
lazy from guiapp.genome.declarations import MAX_PROKARYOTE_LENGTH, is_nuclear

MIN_COPIES = Parameter(
    "min_copies", 3, "The fewest copies of a repeat that is shown. With 2, duplicated genes are shown too.",
    minimum=2, maximum=1000, slider=(2, 100), scale="log", label="Fewest copies",
)  # fmt: skip
MIN_REPEAT_LENGTH = Parameter(
    "min_repeat_length", 100, "The fewest bases of a repeat that is shown. Lower values show more microsatellites.",
    minimum=1, maximum=100_000, slider=(25, 5000), scale="log", unit="bp", label="Shortest repeat",
)  # fmt: skip


class RepeatAnalysis(Analysis[Features]):
    name = "repeats"
    title = "Repeats"
    help = (
        "DNA that recurs in the open sequences: transposons, gene families, satellites and microsatellites. "
        "The number of copies is a lower bound, and a gene inside a repeat may belong to a transposon."
    )
    draws = "features"
    parameters = MIN_COPIES, MIN_REPEAT_LENGTH
    default_formats = ("gff3",)
    is_sparse = True

    def is_default_for(self, genome: Genome, organisms: Collection[str]) -> bool:
        """Until `organisms` are known, only the size and the genetic code of the files can show a eukaryote."""
        if "eukaryote" in organisms:
            return True
        code = genome.first.reading_code if genome.sequences else None
        return is_nuclear(genome.first, code) if code else genome.length > MAX_PROKARYOTE_LENGTH

    def prepare(self, genome: Genome, settings: Settings) -> None:
        get_repeats(genome)

    def compute(self, genome: Genome, locus: Locus, settings: Settings) -> Features:
        def select_in_sequence() -> Array:
            return _select_records(get_repeats(genome).find(locus.seqid, 0, genome[locus.seqid].length), settings)

        key = self.name, locus.seqid, *(settings[parameter.name] for parameter in self.parameters)
        records = genome.cache.get(key, select_in_sequence)
        return build_features(locus.seqid, find_overlapping(records, locus.start, locus.end))

    def compute_features(self, genome: Genome, locus: Locus | None, settings: Settings) -> Features:
        if locus:
            return super().compute_features(genome, locus, settings)
        # On one axis, many contigs cost no more than one chromosome. The gaps keep their records apart.
        offsets = compute_offsets([sequence.length + 1 for sequence in genome.sequences.values()])[:-1]
        records = _select_records(get_repeats(genome).find_in_sequences(genome.sequences, offsets), settings)
        rows = np.searchsorted(offsets, records["start"], "right") - 1
        seqids = CategoricalColumn(tuple(genome.sequences), rows.astype(np.int32))
        return build_features(seqids, shift_records(records, -offsets[rows]))


def _select_records(records: Array, settings: Settings) -> Array:
    return select_repeats(records, settings[MIN_COPIES.name], settings[MIN_REPEAT_LENGTH.name])


PLUGIN = Plugin(analyses=(RepeatAnalysis(),))
