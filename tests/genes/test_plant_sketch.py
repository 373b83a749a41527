"""Recognition of plant organelles by k-mers."""

import numpy as np
import pytest

from guiapp.genes.grouping import plant_sketch
from guiapp.genes.grouping.groups import group_sequences
from guiapp.genome.bases import reverse_complement
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from tests.dna import generate_dna
from tests.spliced_dna import generate_spliced_dna


def test_sampled_kmers_are_canonical_and_have_no_unknown_base():
    bases = generate_dna(300) + b"N" + generate_dna(300, 1).lower()
    kmers, positions = plant_sketch.sample_kmers(bases)
    digits = bytes.maketrans(b"ACGT", b"0123")
    texts = [bases[position : position + 20].upper() for position in positions]
    assert kmers.tolist() == [
        min(int(t.translate(digits), 4) for t in (text, reverse_complement(text))) for text in texts
    ]
    assert sorted(kmers) == sorted(plant_sketch.sample_kmers(reverse_complement(bases))[0])
    assert 80 < len(kmers) < 200


@pytest.mark.parametrize(("kind", "code"), [("plastid", 11), ("mitochondrion", 1)])
def test_organelle_leaves_a_cluster_of_nuclear_contigs_but_an_insertion_does_not(monkeypatch, kind, code):
    organelle, nuclear = (generate_spliced_dna(length, seed=seed)[0] for seed, length in enumerate((20_000, 100_000)))
    sketches = {kind: np.unique(plant_sketch.sample_kmers(organelle)[0])}
    monkeypatch.setattr(plant_sketch, "load_sketches", lambda: sketches)
    genome = Genome.from_sequences(
        Sequence("chr", nuclear + organelle[:3000]), Sequence("contig", reverse_complement(organelle))
    )
    groups = [(names, result.kind, result.code.number) for names, result in group_sequences(genome)]
    assert groups == [(("chr",), "eukaryote", 1), (("contig",), kind, code)]
