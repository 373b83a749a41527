"""Gene calls on phages with two codes, sequences with repeated ends, animal mitochondria and plant organelles."""

from collections import Counter
from dataclasses import replace
from unittest.mock import patch

import numpy as np

import guiapp
from guiapp.genes.grouping.groups import group_sequences
from guiapp.genes.pretraining.organism import iter_fragments
from guiapp.genes.prokaryote.code_segments import SEGMENTED_LENGTHS, find_code_segments
from guiapp.genome.code_segments import lookup_codes
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.genome.terminal_repeats import measure_terminal_repeat
from tests.benchmarks.fragments import load_sources
from tests.benchmarks.grouping import SEED, find_path, get_sketches, load_sequences, score_genes
from tests.benchmarks.harness import print_table, run_parts
from tests.genes.specialised.recoding import recode_range

UNANNOTATED_NAMES = "phage_tag_recoded", "phage2_two_codes"


def list_phage_names(shared):
    return [source.name for source in load_sources(shared) if source.category == "phage"]


def load_annotated(shared, name):
    genome = guiapp.load(find_path(shared, name), find_path(shared, name, "gff3.gz"))
    return genome.first.get_bases().upper(), genome.annotations[0].features.select_kind("CDS")


def measure_code_segments(shared):
    counts = Counter()
    for source in load_sources(shared):
        if source.category in ("phage", "prokaryote") and source.name not in UNANNOTATED_NAMES:
            for bases in source.sequences:
                for start in range(0, len(bases), 600_000):
                    if len(part := bases[start : start + 600_000]) in SEGMENTED_LENGTHS:
                        is_split = bool(find_code_segments(Sequence("part", part)))
                        counts.update({source.category: 1, f"{source.category}, split": is_split})
    print_table(["sequences of up to 600 kb", "count"], counts.items())

    rows, names = [], [name for name in list_phage_names(shared)[::4] if name not in UNANNOTATED_NAMES]
    for code, fraction in (15, 0.5), (15, 0.1), (4, 0.5):
        detected, accuracies = [], []
        for bases, genes in (load_annotated(shared, name) for name in names):
            if len(bases) >= 35_000:
                middle = len(bases) // 2
                segments = find_code_segments(Sequence("chimera", recode_range(bases, genes, middle, code, fraction)))
                detected.append(bool(segments))
                if segments:
                    is_recoded = lookup_codes(segments, np.arange(len(bases))) != 11
                    accuracies.append(np.mean(is_recoded == (np.arange(len(bases)) >= middle)))
        rows.append([code, fraction, f"{sum(detected)} of {len(detected)}", f"{100 * np.mean(accuracies or [0]):.1f}"])
    print_table(["code of the second half", "fraction of Gln or Trp recoded", "split", "bases right if split, %"], rows)


def measure_repeated_ends(shared):
    rows = []
    for name in list_phage_names(shared):
        sequence = load_sequences(shared, name)[0]
        if name not in UNANNOTATED_NAMES and (length := measure_terminal_repeat(sequence)):
            genomes = (Genome.from_sequences(replace(sequence, description=text)) for text in ("[topology=linear]", ""))
            rows.append([name, length, *(score_genes(shared, name, g, guiapp.find_genes(g)) for g in genomes)])
    print_table(["stop / exact F1", "repeat", "as linear", "as a circle"], rows)


def measure_mitochondria(shared):
    """The rules were written with these three genomes at hand, so they are not held out."""
    rows = []
    for name in "human_mito", "mito_zebrafish", "mito_celegans":
        genome = Genome.from_sequences(*load_sequences(shared, name))
        genes = guiapp.find_genes(genome)
        rows.append([name, len(genes), len(load_annotated(shared, name)[1]), score_genes(shared, name, genome, genes)])
    print_table(["mitochondrion", "called", "annotated", "stop / exact F1"], rows)


def measure_plant_organelles(shared):
    """Only the sketch is held out here. The benchmark `grouping` holds the network out too."""
    rows = []
    for source in load_sources(shared):
        if source.name.startswith(("chloroplast", "plastid", "mito_athaliana", "athaliana", "actinidia")):
            row, empty = [source.name], {"plastid": np.zeros(0, np.uint64)}
            for sketches in empty, get_sketches(shared, source.name), get_sketches(shared, "no genome"):
                with patch("guiapp.genes.grouping.plant_sketch.load_sketches", return_value=sketches):
                    groups = (group_sequences(fragment)[0] for fragment in iter_fragments(source, 30, SEED))
                    row.append(sum(group.classification.organism == "eukaryote" for group in groups))
            rows.append(row)
    print_table(["of 30 fragments, taken as nuclear", "no sketch", "held-out sketch", "shipped sketch"], rows)


def main():
    parts = {
        "codes": measure_code_segments,
        "repeats": measure_repeated_ends,
        "mitochondria": measure_mitochondria,
        "plants": measure_plant_organelles,
    }
    run_parts(__doc__, parts)


if __name__ == "__main__":
    main()
