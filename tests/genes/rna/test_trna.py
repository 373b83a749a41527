from itertools import product

import numpy as np
import pytest

from guiapp.genes.rna import cloverleaf
from guiapp.genes.rna.forms import get_standard_form, list_columns
from guiapp.genes.rna.model import load_pretrained_model
from guiapp.genome.bases import encode_bases
from tests.dna import generate_dna
from tests.genes.rna.genes import (
    ARMLESS_TRNA,
    FLANK_LENGTH,
    add_flanks,
    build_selenocysteine_trna,
    find_confident,
    get_example_gene,
    list_example_candidates,
    load_example,
)


def replace_anticodon(product_name, anticodon):
    bases, candidate = get_example_gene(product_name)
    offset = candidate.anticodon.offset
    return bases[:offset] + anticodon + bases[offset + 3 :]


def test_example_trnas_match_the_annotation():
    annotated = load_example().annotations[0].features.select_kind("tRNA")
    calls = [c.feature for c in list_example_candidates() if c.feature.kind == "tRNA" and c.log_odds > 0]
    assert len(calls) == len(annotated) == 37
    for call, gene in zip(calls, annotated, strict=True):
        assert call.strand == gene.strand
        assert max(abs(call.start - gene.start), abs(call.end - gene.end)) <= 5
    assert len({call.get("product") for call in calls}) == 20


def test_three_trnas_with_the_methionine_anticodon_are_distinguished():
    calls = [c.feature for c in list_example_candidates() if c.anticodon and c.anticodon.bases == "CAT"]
    assert sorted((call.get("product"), call.get("note").partition(" ")[0]) for call in calls) == [
        ("tRNA-Ile", "reads"),
        ("tRNA-Met", ""),
        ("tRNA-Met", "initiator"),
    ]


def test_structure_pairs_complementary_bases():
    for candidate in filter(lambda candidate: candidate.anticodon, list_example_candidates()):
        bases = candidate.feature.get_bases(load_example().first).upper().decode()
        assert len(candidate.structure) == len(bases)
        pairs = [bases[i] + bases[j] for i, j in list_columns(candidate.structure) if i != j]
        assert sum(pair in ("AT", "TA", "GC", "CG", "GT", "TG") for pair in pairs) >= 0.8 * len(pairs)
        assert candidate.structure[candidate.anticodon.offset - 3 :].startswith("(.......)")


def test_parse_equals_exhaustive_search():
    form, scores = get_standard_form(), load_pretrained_model().standard_trna
    gene, candidate = get_example_gene("tRNA-Phe")
    bases = encode_bases(gene[7 : candidate.structure.rindex(")") - 6])

    def score_shape(index, start):
        shape = form.shapes[index]
        columns = zip(list_columns(shape.structure), shape.labels, strict=True)
        terms = (scores.tables[form.labels[label], bases[start + i], bases[start + j]] for (i, j), label in columns)
        return scores.shape_priors[index] + sum(terms)

    offsets, lengths = form.arrays.arm_offsets.tolist(), form.arrays.lengths.tolist()
    expected = max(
        sum(map(score_shape, indices, np.cumsum([0, *(lengths[index] for index in indices[:-1])]), strict=True))
        for indices in product(*map(range, offsets[:-1], offsets[1:], strict=True))
        if sum(lengths[index] for index in indices) == len(bases)
    )
    model = form.arrays, scores.tables, scores.shape_priors
    assert cloverleaf.parse_arms(bases, 0, len(bases), *model, np.zeros(4, int)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("offset", "intron"),
    [(4, generate_dna(18, 5)), (4, generate_dna(110, 6)), (4, generate_dna(2400, 7)), (1, generate_dna(299, 8) + b"G")],
    ids=["short", "long", "group II", "group I"],
)
def test_intron_is_spliced(offset, intron):
    bases, candidate = get_example_gene("tRNA-Leu", "TAA")
    site = candidate.anticodon.offset + offset
    sequence = add_flanks(bases[:site] + intron + bases[site:])
    (call,) = find_confident(sequence)
    assert b"".join(sequence[start:end] for start, end, _ in call.feature.pieces) == bases
    assert (len(call.feature.pieces), call.feature.get("product")) == (2, "tRNA-Leu")
    assert ("join" in call.feature.get("anticodon")) == (offset < 3)


@pytest.mark.parametrize(
    ("template", "anticodon", "code", "expected"),
    [
        ("tRNA-Gln", b"CTA", 15, "tRNA-Gln"),
        ("tRNA-Gln", b"CTA", None, "tRNA-Gln"),
        ("tRNA-Trp", b"TCA", None, "tRNA-Trp"),
        ("tRNA-Gly", b"TCA", 25, "tRNA-Gly"),
        ("tRNA-Ala", b"CTA", 11, "tRNA-OTHER"),
    ],
)
def test_suppressor_takes_its_amino_acid_from_the_code_or_its_sequence(template, anticodon, code, expected):
    (call,) = find_confident(add_flanks(replace_anticodon(template, anticodon)), genetic_code=code)
    assert call.feature.get("product") == expected
    assert ("stop codon" in call.feature.get("note")) == (code in (None, 11))


def test_selenocysteine_form():
    gene = build_selenocysteine_trna()
    (call,) = find_confident(add_flanks(gene))
    assert (call.feature.start, call.feature.size, call.feature.get("product")) == (FLANK_LENGTH, len(gene), "tRNA-Sec")


def test_missing_t_arm_needs_a_mitochondrial_code():
    (call,) = find_confident(add_flanks(ARMLESS_TRNA), genetic_code=5)
    assert (call.feature.start, call.feature.get("product")) == (FLANK_LENGTH, "tRNA-Gly")
    assert find_confident(add_flanks(ARMLESS_TRNA)) == []


def test_second_mitochondrial_trna_of_a_codon_family_is_penalised():
    calls = find_confident(add_flanks(ARMLESS_TRNA) * 2, genetic_code=5)
    assert ["Duplicate codon family" in call.score_parts for call in calls] == [False, True]


def test_3_prime_half_is_not_called():
    bases, candidate = get_example_gene("tRNA-Thr")
    assert find_confident(add_flanks(bases[candidate.anticodon.offset - 8 :])) == []
