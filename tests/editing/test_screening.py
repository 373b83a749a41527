from random import Random

import numpy as np
import pytest

from guiapp.editing.validation import neighbours, validator
from guiapp.editing.validation.screening import flag_canonical_introns, flag_conventional_rows
from guiapp.editing.validation.validator import check_genes, find_errors
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence

QUALIFIERS = [
    ("note", "a;b"), ("product", "x"), ("colour", "red"), ("partial", "true"), ("partial", "no"), ("gbkey", "CDS"),
    ("gbkey", "ncRNA"), ("ncRNA_class", "other"), ("ncRNA_class", ""), ("db_xref", "nowhere:1"),
]  # fmt: skip


def build_annotation(seed):
    """Return a genome with spliced isoforms and with other rows, of which many have faults."""
    random, bases, rows = Random(seed), b"", [Feature("chr", "source", (Piece(0, 1, 1),))]
    for number in range(30):
        intron = random.choice([b"GT%bAG", b"gc%bag", b"AT%bAC", b"GT%bAC", b"CT%bAC"]) % (b"C" * random.choice([2, 9]))
        gene, strand = b"ATGAA" + intron + b"ACCCTAA", random.choice([1, -1])
        ranges = [(0, 5), (len(gene) - 7, len(gene))] if strand > 0 else [(len(gene) - 5, len(gene)), (0, 7)]
        pieces = tuple(Piece(len(bases) + start, len(bases) + end, strand) for start, end in ranges)
        span = (Piece(len(bases), len(bases) + len(gene), strand),)
        rows.append(Feature("chr", "gene", span, qualifiers=(("ID", f"g{number}"),), source="test"))
        for isoform in range(2):
            links = ("ID", f"t{number}.{isoform}"), ("Parent", f"g{number}")
            rows.append(Feature("chr", "mRNA", pieces, qualifiers=links, source="test"))
            links = ("ID", f"c{number}.{isoform}"), ("Parent", f"t{number}.{random.randrange(2)}")
            rows.append(Feature("chr", "CDS", pieces[: random.choice([1, 2, 2])], qualifiers=links, source="test"))
        for kind in ("ncRNA", "misc_feature"):
            qualifiers = tuple(random.sample(QUALIFIERS, random.randrange(3)))
            rows.append(Feature("chr", kind, span, partial5=random.random() < 0.2, qualifiers=qualifiers))
        bases += gene if strand > 0 else reverse_complement(gene)
    return Genome.from_sequences(Sequence("chr", bases, genetic_code=1)), Features.from_features(rows)


@pytest.mark.parametrize("seed", range(5))
def test_screening_changes_no_issue(seed, monkeypatch):
    genome, features = build_annotation(seed)
    for flag_rows in (flag_canonical_introns, flag_conventional_rows):
        assert 0 < flag_rows(features, genome).sum() < len(features)
    issues, errors = check_genes(genome, features), find_errors(genome, features)
    for name in ("flag_plain_orfs", "flag_canonical_introns"):
        monkeypatch.setattr(validator, name, lambda features, genome: np.zeros(len(features), bool))
    monkeypatch.setattr(neighbours, "_flag_linked_isoforms", lambda genes, rows, *_: np.zeros(len(rows), bool))
    expected = check_genes(genome, features)
    assert {"splice_site", "duplicate_gene", "illegal_qualifier", "missing_qualifier"} <= {i.rule for i in expected}
    assert issues == expected
    assert errors == [issue for issue in expected if issue.severity == "error"]
