import numpy as np
import pytest

from guiapp.genome.locus import Locus
from guiapp.plugins.registry import get_registry
from tests.dna import make_genome
from tests.spliced_dna import generate_spliced_dna

BASES, GENES = generate_spliced_dna(500_000)
GENOME = make_genome(BASES)


def run_analysis(name, start, end, genome=GENOME, **parameters):
    analysis = get_registry()[name]
    return analysis.compute(genome, Locus("chr", start, end), analysis.resolve_settings(parameters))


def flag_covered(features, length):
    flags = np.zeros(length, bool)
    for start, end in zip(features.piece_start, features.piece_end, strict=True):
        flags[start:end] = True
    return flags


def test_posterior_peaks_in_gene_frame():
    curve = run_analysis("frame-hmm", 0, 60_000)
    for gene in GENES.take((GENES.piece_count == 1) & (GENES.end < 60_000)):
        middle = curve.parts[:, (gene.start + gene.end) // 2 // curve.step]
        assert middle.round().tolist() == np.eye(6)[gene.start % 3 + 3 * (gene.strand < 0)].tolist()


def test_posterior_is_independent_of_locus():
    whole, view = run_analysis("frame-hmm", 0, len(BASES)), run_analysis("frame-hmm", 119_005, 121_000)
    assert whole.starts[-1] + whole.window <= len(BASES)
    assert view.first <= 119_005 < view.first + view.window
    assert np.array_equal(view.parts, whole.parts[:, np.isin(whole.starts, view.starts)])


@pytest.mark.parametrize("decoding", ["posterior", "viterbi"])
def test_hmm_regions_cover_exons(decoding):
    regions = run_analysis("regions", 0, len(BASES), method="hmm", decoding=decoding, merge_gap=0)
    assert np.mean(flag_covered(regions, len(BASES)) == flag_covered(GENES, len(BASES))) > 0.9


@pytest.mark.parametrize("bases", [b"A", b"ACGT" * 5, b"N" * 600], ids=len)
def test_short_or_unknown_input_has_no_regions(bases):
    genome = make_genome(bases)
    curve = run_analysis("frame-hmm", 0, len(bases), genome)
    assert len(curve.values) == len(bases) // curve.step
    assert np.isnan(curve.values).all() or b"N" not in bases
    assert len(run_analysis("regions", 0, len(bases), genome, method="hmm")) == 0


def test_site_features_mark_simulated_introns():
    sites = run_analysis("splice-sites", 0, 50_000)
    motifs = {(site.label, site.get_bases(GENOME.first)) for site in sites}
    assert motifs - {("donor", b"GC")} == {("donor", b"GT"), ("acceptor", b"AG"), ("start", b"ATG")}
    for gene in GENES.take(GENES.end < 50_000):
        pieces = sorted(gene.pieces)
        assert {piece.end for piece in pieces[:-1]} <= set(sites.start.tolist())
        assert {piece.start for piece in pieces[1:]} <= set(sites.end.tolist())
    assert len(run_analysis("splice-sites", 0, 50_000, site_score=12)) < len(sites)
