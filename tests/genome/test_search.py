import random

import pytest

from guiapp.api.analyses import example
from guiapp.genome import qualifier_search
from guiapp.genome.bases import IUPAC, reverse_complement
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genome import Annotation, Genome
from guiapp.genome.hierarchy import link_features
from guiapp.genome.locus import Locus
from guiapp.genome.search import motif, scan
from guiapp.genome.search.names import find_names
from guiapp.genome.search.queries import find_locus, find_sites
from guiapp.genome.sequence import Sequence
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import Cancelled, Job, job_context


def find_sites_naively(genome, pattern):
    reverse = reverse_complement(pattern.encode()).decode()
    for sequence in genome.sequences.values():
        start_count = sequence.length - (0 if sequence.circular else len(pattern) - 1)
        for start in range(start_count if sequence.length >= len(pattern) else 0):
            bases = sequence.get_bases(start, start + len(pattern)).decode().upper()
            for strand, strand_pattern in [(1, pattern), (-1, reverse)][: 1 + (reverse != pattern)]:
                if all(set(IUPAC[a]) <= set(IUPAC[b]) for a, b in zip(bases, strand_pattern, strict=True)):
                    yield sequence.name, start, strand


@pytest.mark.parametrize("pattern", ["GATC", "ACG", "RYNNT", "AANNNNNNG", "TTTTTTTTTTTTT"])
def test_motif_sites_match_naive_scan(pattern, monkeypatch):
    monkeypatch.setattr(scan, "_CHUNK_BASES", 97)
    rng = random.Random(1)
    sizes = [2, 700, 5, 30, 30, 97, 400]
    texts = [bytes(rng.choices(b"ACGTACGTacgtNR", k=size)) for size in sizes] + [b"N" * 50, b"TCAAGA"]
    genome = Genome.from_sequences(*(Sequence(f"s{i}", text, i % 2 == 0) for i, text in enumerate(texts)))
    actual = [(site.seqid, site.start, site.strand) for site in motif.find_motif(genome, pattern)]
    assert actual == list(find_sites_naively(genome, pattern))


def test_motif_search_is_cancellable():
    with job_context(Job(lambda: True)), pytest.raises(Cancelled):
        motif.find_motif(Genome.from_sequences(Sequence("s", b"ACGT" * 10)), "ACG")


@pytest.mark.parametrize("query", ["a", "dnaK", "DNA", "ribosomal protein", "CT01", "1,", "no such thing"])
def test_text_search_matches_naive_scan(query, monkeypatch):
    monkeypatch.setattr(qualifier_search, "_BLOCK_BYTES", 4099)
    features = example().annotations[0].features
    is_match, is_exact = qualifier_search.match_text(features.attributes, query)
    for row, feature in enumerate(features):
        pairs = [(key, value.lower()) for key, value in feature.qualifiers if key != "translation"]
        keys = [key for key, _ in feature.qualifiers]
        # The values of a repeated key are stored with commas between them, which a query can match.
        joined_values = [",".join(value for name, value in pairs if name == key) for key in keys]
        assert is_exact[row] == any(query.lower() == value for _, value in pairs)
        assert is_match[row] == any(query.lower() in text.lower() for text in joined_values + keys)
    assert is_match.any() == (query != "no such thing")


def make_annotated_genome():
    rows = [
        ("gene", 10, (("gene", "gatC"),)),
        ("CDS", 10, (("gene", "gatC"), ("product", "1,2-kinase A"), ("translation", "MDNAK"))),
        ("CDS", 50, (("gene", "dnaK"), ("product", "kinase B"), ("db_xref", "GeneID:7"))),
    ]
    features = Features.from_features(
        Feature("s", kind, (Piece(start, start + 30, -1),), qualifiers=q) for kind, start, q in rows
    )
    return Genome("g", {"s": Sequence("s", b"A" * 90 + b"GATC")}, (Annotation("a", features),))


@pytest.mark.parametrize(
    ("text", "start"),
    [("dnak", 50), ("gatC", 10), ("GATC", 90), ("1,2-kinase", 10), ("kinase b", 50), ("GeneID:7", 50), ("GAYC", 90)],
)
def test_find_locus_resolves_names_products_and_motifs(text, start):
    assert find_locus(text, make_annotated_genome())[:2] == Locus("s", start, 0)[:2]


@pytest.mark.parametrize(("text", "cause"), [("kinase", "several"), ("dnaA", "Nothing"), ("", "Nothing")])
def test_find_locus_rejects_ambiguous_or_unknown_text(text, cause):
    with pytest.raises(InputError, match=cause):
        find_locus(text, make_annotated_genome())


def test_gene_and_cds_with_same_range_are_one_hit():
    (hits,) = find_names("gatc", {"a": make_annotated_genome().annotations[0].features})
    assert [hits.features[row].kind for row in hits.rows] == ["CDS"]


@pytest.mark.parametrize("text, has_sites", [("HBB", False), ("HBV", True), ("GATC", True)])
def test_gene_name_is_not_parsed_as_iupac_motif(text, has_sites):
    genes = Features.from_features(
        Feature("s", "gene", (Piece(0, 9, 1),), qualifiers=(("gene", n),)) for n in ("HBB", "gatC")
    )
    genome = Genome.from_sequences(Sequence("s", b"GATCCGTTA" * 5))
    assert bool(find_sites(text, genome, find_names(text, {"genes": genes}))) == has_sites


def make_isoform_genome(has_gene_row):
    """Four transcripts of one gene, two with the same range, and a distant copy with the same name."""
    ranges, name = [(10, 40), (10, 40), (20, 90), (80, 120), (300, 330)], (("gene", "DMD"),)
    rows = [Feature("chrX", "gene", (Piece(10, 120, -1),), qualifiers=(*name, ("ID", "g")))] * has_gene_row
    for index, (start, end) in enumerate(ranges):
        gene = (("Parent", "g"),) if has_gene_row and index < 4 else name
        pieces = (Piece(start, end, -1),)
        rows.append(Feature("chrX", "mRNA", pieces, qualifiers=(("ID", f"t{index}"), *gene)))
        rows.append(Feature("chrX", "exon", pieces, qualifiers=(("Parent", f"t{index}"),)))
    annotation = Annotation("a", link_features(Features.from_features(rows)))
    return Genome("g", {"chrX": Sequence("chrX", b"A" * 400)}, (annotation,))


@pytest.mark.parametrize("has_gene_row", [False, True])
def test_gene_name_finds_every_transcript_and_spans_them(has_gene_row):
    genome = make_isoform_genome(has_gene_row)
    (hits,) = find_names("DMD", {"a": genome.annotations[0].features})
    assert [hit.get("ID") for hit in hits.features.take(hits.rows)][has_gene_row:] == ["t0", "t1", "t2", "t3", "t4"]
    assert find_locus("DMD", genome) == Locus("chrX", 10, 120)
    assert find_locus("t2", genome) == Locus("chrX", 20, 90)


def test_gene_name_takes_priority_over_inexact_sequence_name():
    genes = Features.from_features([Feature("chrX", "gene", (Piece(1, 4, 1),), qualifiers=(("gene", "y"),))])
    sequences = {name: Sequence(name, b"ACGTAC") for name in ("chrX", "chrY")}
    genome = Genome("g", sequences, (Annotation("a", genes),))
    assert [find_locus(text, genome) for text in ("y", "Y")] == [Locus("chrX", 1, 4), Locus("chrY", 0, 6)]
