import random
import re

import pytest
from Bio.Seq import Seq

from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.search import scan
from guiapp.genome.search.peptide import find_in_six_frames, list_peptide_hits
from guiapp.genome.search.queries import find_locus, infer_peptide
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import Cancelled, Job, job_context

GENE = b"GTGAAATTTG" + b"GTAAGTCCAG" + b"AACTGCCGTAA"  # Two exons that encode MKFELP, and an intron within the E.


def find_sites_naively(genome, peptide):
    pattern, width = peptide.replace("*", r"\*").replace("X", "[A-Z]").replace("J", "[IL]"), 3 * len(peptide)
    for sequence in genome.sequences.values():
        start_count = sequence.length - (0 if sequence.circular else width - 1)
        for start in range(start_count if sequence.length >= width else 0):
            bases = Seq(sequence.get_bases(start, start + width))
            for strand, codons in ((1, bases), (-1, bases.reverse_complement())):
                if re.fullmatch(pattern, str(codons.translate(sequence.genetic_code or 11))):
                    yield sequence.name, start, strand


def list_sites(genome, peptide, features):
    groups = list_peptide_hits(genome, peptide, {"a": features}, find_in_six_frames(genome, peptide))
    return [(hits.cds_track_id, site.pieces) for hits in groups for site in hits.features.take(hits.rows)]


@pytest.mark.parametrize("peptide", ["LXS", "XXW", "JX*", "RXXXXXL"])
def test_six_frame_sites_match_naive_translation(peptide, monkeypatch):
    monkeypatch.setattr(scan, "_CHUNK_BASES", 97)
    rng = random.Random(1)
    genome = Genome.from_sequences(
        *(
            Sequence(f"s{index}", bytes(rng.choices(b"ACGTacgt", k=size)), index % 2 == 0, 4 if index % 3 else None)
            for index, size in enumerate([2, 700, 10, 30, 30, 97, 400])
        )
    )
    actual = sorted((site.seqid, site.start, site.strand) for site in find_in_six_frames(genome, peptide))
    assert actual and actual == sorted(find_sites_naively(genome, peptide))


@pytest.mark.parametrize(
    ("bases", "cds_pieces", "expected"),
    [
        (GENE, [(0, 10, 1), (20, 31, 1)], ((6, 10, 1), (20, 25, 1))),
        (reverse_complement(GENE), [(21, 31, -1), (0, 11, -1)], ((21, 25, -1), (6, 11, -1))),
    ],
)
def test_site_across_intron_maps_to_exact_bases(bases, cds_pieces, expected):
    cds = Feature("s", "CDS", tuple(Piece(*piece) for piece in cds_pieces))
    isoforms = Features.from_features([cds, cds])
    assert list_sites(Genome.from_sequences(Sequence("s", bases)), "FXL", isoforms) == [("a", expected)]


def test_cds_site_uses_start_codon_and_replaces_six_frame_site():
    genome = Genome.from_sequences(Sequence("s", GENE[5:] + GENE[:5], circular=True))
    features = Features.from_features([Feature("s", "CDS", (Piece(26, 36, 1), Piece(46, 57, 1)))])
    assert list_sites(genome, "MKF", features) == [("a", ((26, 35, 1),))]
    assert list_sites(genome, "LP*", features) == [("a", ((17, 26, 1),))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("MKFEL", "MKFEL"),
        ("MKFE LPQ\nRS", "MKFELPQRS"),
        ("mkfelpqrs", "MKFELPQRS"),
        ("kinase", ""),
        ("GATTACA", ""),
        ("MKRST", ""),
        ("NNNN", ""),
        ("peptide: gattaca", "GATTACA"),
    ],
)
def test_text_that_is_valid_dna_needs_prefix(text, expected):
    assert infer_peptide(text, []) == expected


def test_short_word_is_no_locus_without_prefix():
    genome = Genome.from_sequences(Sequence("s", GENE))
    assert find_locus("peptide:VKFG", genome) == Locus("s", 0, 12, 1)
    for text, cause in (("VKFG", "Nothing matches"), ("peptide:K2", "not a peptide")):
        with pytest.raises(InputError, match=cause):
            find_locus(text, genome)


def test_peptide_search_is_cancellable():
    with job_context(Job(lambda: True)), pytest.raises(Cancelled):
        find_in_six_frames(Genome.from_sequences(Sequence("s", GENE)), "MKF")
