import re
from dataclasses import replace

import numpy as np
import pytest

from guiapp.analysis.suggestions import is_suggestion
from guiapp.genes.pseudogenes.links import estimate_break_rate
from guiapp.genome.bases import reverse_complement
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.protein import translate_feature
from guiapp.genome.sequence import Sequence
from guiapp.runtime.lru_cache import LruCache
from tests.dna import generate_dna, make_genome
from tests.genes.pseudogenes.mutants import (
    ANALYSIS,
    find_features,
    find_overlapping,
    generate_genome,
    get_long_gene,
    load_example,
    mutate_gene,
    seed_example,
)

DEFAULTS = ANALYSIS.resolve_settings({})
LOW = {"pseudogene_confidence": 0.1}


def get_stop(feature):
    return feature.end if feature.strand > 0 else feature.start


@pytest.mark.parametrize("strand", [1, -1])
@pytest.mark.parametrize(
    ("mutation", "cause"),
    [((900, 1, b""), r"frameshifted \(-1\) near"), ((900, 0, b"C"), r"frameshifted \(\+1\) near"),
     ((900, 3, b"TAA"), "internal stop at")],
)  # fmt: skip
@pytest.mark.usefixtures("fixed_network")
def test_broken_gene_is_one_pseudogene_that_names_its_break(strand, mutation, cause):
    gene = get_long_gene(strand)
    (feature,) = find_overlapping(make_genome(mutate_gene(gene, mutation)), gene, **LOW)
    end = gene.end + len(mutation[2]) - mutation[1]
    assert feature.is_pseudo and len(feature.pieces) == 1 and feature.strand == strand
    assert get_stop(feature) == (end if strand > 0 else gene.start) and abs(feature.size - gene.size) < 100
    position = int(re.fullmatch(rf"possible pseudogene: {cause} (\d+)", feature.get("note"))[1])
    assert abs(position - (gene.start + 901 if strand > 0 else end - 900)) <= (0 if "stop" in cause else 45)


@pytest.mark.usefixtures("fixed_network")
def test_two_breaks_give_one_feature_with_three_fragments():
    gene = get_long_gene(1)
    genome = make_genome(mutate_gene(gene, (600, 1, b""), (1200, 1, b"")))
    (feature,) = find_overlapping(genome, gene, **LOW)
    assert feature.get("note").count("frameshifted") == 2 and feature.end == gene.end - 2
    explanation = ANALYSIS.explain_feature(genome, feature, DEFAULTS | LOW)
    assert list(explanation.details) == ["Fragment 1", "Fragment 2", "Fragment 3"]
    assert len({text.split("frame ")[1][:2] for text in explanation.details.values()}) == 3
    assert 1 / (1 + np.exp(-sum(explanation.score_parts.values()))) == pytest.approx(feature.score, abs=0.001)


@pytest.mark.parametrize("strand", [1, -1])
@pytest.mark.parametrize("origin_offset", [300, 900, 1500])
@pytest.mark.usefixtures("fixed_network")
def test_pseudogene_may_cross_the_origin(strand, origin_offset):
    gene = get_long_gene(strand)
    bases, origin = mutate_gene(gene, (600, 1, b""), (1200, 1, b"")), gene.start + origin_offset
    (expected,) = find_overlapping(make_genome(bases), gene, **LOW)
    genome = make_genome(bases[origin:] + bases[:origin], circular=True)
    (feature,) = find_features(genome, Locus("chr", 0, 1), **LOW)
    assert (feature.start, feature.size) == (expected.start - origin + len(bases), expected.size)
    assert max(map(int, re.findall(r"near (\d+)", feature.get("note")))) <= len(bases)


@pytest.mark.parametrize("strand", [1, -1])
@pytest.mark.usefixtures("fixed_network")
def test_pseudogene_that_fills_a_contig_is_partial(strand):
    gene = get_long_gene(1)
    bases = mutate_gene(gene, (1200, 1, b""))
    contig = bases[gene.start + 100 : gene.end - 102]
    contig = contig if strand > 0 else reverse_complement(contig)
    genome = Genome.from_sequences(Sequence("rest", bases[: gene.start - 100]), Sequence("contig", contig))
    (feature,) = find_features(genome, Locus("contig", 0, 10), **LOW)
    assert (feature.pieces, feature.phase) == (((0, len(contig), strand),), 2)
    assert feature.partial5 and feature.partial3


@pytest.mark.usefixtures("fixed_network")
def test_sequence_with_repeated_ends_is_examined():
    gene = get_long_gene(1)
    bases = mutate_gene(gene, (900, 1, b""))
    assert len(find_overlapping(make_genome(bases + bases[:127]), gene, **LOW)) == 1


@pytest.mark.usefixtures("fixed_network")
def test_pseudogene_in_an_assembly_overlap_is_called_once():
    gene = get_long_gene(1)
    following = next(other for other in generate_genome()[1] if other.start > gene.end)
    bases, origin = mutate_gene(gene, (900, 1, b"")), gene.start - 100
    bases = bases[origin:] + bases[:origin]
    features = find_features(make_genome(bases + bases[: following.start + 600 - origin]))
    assert [feature.end for feature in features if feature.is_pseudo] == [gene.end - 1 - origin]


def test_many_seeded_indels_and_few_intact_genes_are_flagged():
    seeded = seed_example(0.15)
    stops = {get_stop(f) for f in find_features(seeded.genome) if f.is_pseudo and not is_suggestion(f)}
    assert np.mean([get_stop(gene) in stops for gene in seeded.broken_genes]) > 0.35
    assert np.mean([get_stop(gene) in stops for gene in seeded.intact_genes]) < 0.015


def test_confidence_only_removes_features():
    genome = seed_example(0.15).genome
    low, high = find_features(genome, **LOW), find_features(genome, pseudogene_confidence=0.9)
    assert 0 < len(high) < len(low) and min(feature.score for feature in high) >= 0.9
    assert all(any(other.start <= feature.start and feature.end <= other.end for other in low) for feature in high)


def test_summary_tells_indel_errors_from_decay():
    assert "probably needs polishing" in ANALYSIS.build_summary(seed_example(0.15).genome, DEFAULTS)
    assert "decaying genome" in ANALYSIS.build_summary(seed_example(0.15, (-1, 0, 1)).genome, DEFAULTS)
    summary = ANALYSIS.build_summary(load_example(), DEFAULTS)
    assert re.fullmatch(
        r"0 pseudogenes(, \d possible pseudogenes?)? and \d possible programmed frameshifts?\.", summary
    )


def test_break_rate_follows_the_evidence():
    assert estimate_break_rate(np.full(200, 12.0), 1800) == pytest.approx(0.101, abs=0.001)
    assert estimate_break_rate(np.empty(0), 0) == 0.01


def test_prfb_is_suggested_with_a_location_that_translates():
    genome = replace(load_example(), cache=LruCache())
    (feature,) = [feature for feature in find_features(genome) if "CTT TGA C" in feature.get("note")]
    protein = translate_feature(feature, genome.first)
    assert feature.get("ribosomal_slippage") and not feature.is_pseudo
    assert feature.end - feature.start == feature.size + 1 and "*" not in protein and "GGQ" in protein


@pytest.mark.parametrize("strand", [1, -1])
@pytest.mark.usefixtures("fixed_network")
def test_slippery_heptamer_gives_a_programmed_frameshift(strand):
    gene = get_long_gene(strand)
    genome = make_genome(mutate_gene(gene, (900, 0, b"GCGGGAAAC" + b"GC")))
    (feature,) = find_overlapping(genome, gene, **LOW)
    assert not feature.is_pseudo and feature.get("note").endswith("(G GGA AAC)")
    assert feature.end - feature.start == feature.size - 1
    expected = translate_feature(gene, generate_genome()[0].first)
    assert translate_feature(feature, genome.first).endswith(expected[250:300] + "AGNR" + expected[300:])


def test_known_protein_supports_a_break_near_the_end_and_names_it(tmp_path):
    (intact, genes), gene = generate_genome(), get_long_gene(1)
    records = (
        f">p{index} {'widget synthase' if other == gene else 'hypothetical protein'}\n"
        f"{translate_feature(other, intact.first)}\n"
        for index, other in enumerate(genes)
    )
    (path := tmp_path / "known.faa").write_text("".join(records))
    genome = make_genome(mutate_gene(gene, (gene.size - 75, 1, b"")))
    settings = {"proteins": str(path)}
    (feature,) = find_features(genome, **settings)
    assert feature.is_pseudo and feature.end == gene.end - 1 and feature.get("product") == "widget synthase"
    assert all(other.score < feature.score for other in find_overlapping(genome, gene))
    explanation = ANALYSIS.explain_feature(genome, feature, DEFAULTS | settings)
    assert explanation.score_parts["Homology"] > 5 and "bits" in explanation.details["Known protein"]


@pytest.mark.usefixtures("fixed_network")
def test_masked_genes_are_not_joined(tmp_path):
    gene = get_long_gene(1)
    (path := tmp_path / "mask.bed").write_text(f"chr\t0\t{gene.end}\n")
    assert not find_features(make_genome(mutate_gene(gene, (900, 1, b""))), keep_out=str(path), **LOW)


@pytest.mark.parametrize("circular", [False, True])
@pytest.mark.parametrize("bases", [b"A", b"N" * 500, b"ATGGCT" * 40, generate_dna(3000)], ids=len)
def test_sequence_without_genes_has_no_pseudogenes(bases, circular):
    assert not find_features(make_genome(bases, circular), organism="prokaryote")


def test_other_finders_are_skipped():
    genome, settings = make_genome(generate_dna(5000)), DEFAULTS | {"organism": "transcripts"}
    assert ANALYSIS.build_summary(genome, settings).startswith("No pseudogenes were sought")


def write_protein(directory, protein):
    (path := directory / "known.faa").write_text(f">known\n{protein}\n")
    return str(path)


@pytest.mark.usefixtures("fixed_network")
def test_known_first_orf_does_not_count_against_slippage(tmp_path):
    gene = get_long_gene(1)
    genome = make_genome(mutate_gene(gene, (900, 0, b"GCGGGAAACGC")))
    path = write_protein(tmp_path, translate_feature(gene, generate_genome()[0].first)[:300])
    (expected,), (actual,) = (find_overlapping(genome, gene, proteins=value, **LOW) for value in ("", path))
    assert (actual.pieces, actual.score) == (expected.pieces, expected.score)


@pytest.mark.parametrize(("substituted_fraction", "is_confirmed"), [(0.1, True), (0.55, False)])
@pytest.mark.usefixtures("fixed_network")
def test_only_a_close_homologue_confirms_a_break_between_two_genes(tmp_path, substituted_fraction, is_confirmed):
    gene, random = get_long_gene(1), np.random.default_rng(0)
    residues = np.array(list(translate_feature(gene, generate_genome()[0].first)))
    residues = np.where(random.random(len(residues)) < substituted_fraction, random.permutation(residues), residues)
    genome = make_genome(mutate_gene(gene, (900, 0, b"TAAAGGAGGTCAACTATG")))
    (feature,) = find_overlapping(genome, gene, proteins=write_protein(tmp_path, "".join(residues)), **LOW)
    assert feature.is_pseudo and is_suggestion(feature) != is_confirmed
