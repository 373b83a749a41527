"""Batched contigs must give exactly the results of the individual contigs."""

from dataclasses import replace

import numpy as np
import pytest

import guiapp
from guiapp.formats.bed import bed_writer
from guiapp.formats.export import write_features
from guiapp.formats.gff import gff3_writer
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.plugins.registry import get_registry
from guiapp.project.export import _build_comments
from guiapp.runtime.lru_cache import LruCache


@pytest.fixture(scope="module")
def assembly():
    """Contigs with boundary lengths and runs of N, including a long one and a circular one."""
    bases, rng = guiapp.example().first.source, np.random.default_rng(1)
    contigs, offset = [], 0
    for number, length in enumerate([1, 2, 59, 60, 299, 300, 301, 151_000, *rng.integers(20, 5000, 180)]):
        contig = bytearray(bases[offset : (offset := offset + length)])
        for position in rng.choice([0, length // 3, length // 2, length - 4], number % 3).clip(0):
            contig[position : position + rng.choice([1, 9, 10, 40])] = b"N" * rng.choice([3, 9, 10, 40])
        contigs.append(Sequence(f"contig {number}", bytes(contig), circular=number == 50))
    return Genome.from_sequences(*contigs, Sequence("unknown", b"N" * 900))


@pytest.mark.parametrize(
    ("name", "overrides"),
    [(name, {}) for name in get_registry().measures]
    + [("ami", {"window": 6, "step": 1}), ("ami", {"window": 30, "step": 1000})],
)
def test_batched_curves_match_per_contig_curves(assembly, name, overrides):
    measure = get_registry()[name]
    settings = measure.resolve_settings(overrides)
    batched = list(measure.iter_curves(assembly, None, settings))
    expected = [
        curve
        for sequence in assembly.sequences.values()
        for curve in measure.iter_curves(assembly, Locus.from_sequence(sequence), settings)
    ]
    assert [(curve.seqid, curve.first) for curve in batched] == [(curve.seqid, curve.first) for curve in expected]
    for curve, expected_curve in zip(batched, expected, strict=True):
        np.testing.assert_array_equal(curve.values, expected_curve.values)
        np.testing.assert_array_equal(curve.parts, expected_curve.parts)


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("segments", {}),
        ("segments", {"alphabet": "4", "significance": 0.2, "segment_rule": "threshold"}),
        ("regions", {}),
        ("regions", {"window": 30, "step": 100, "threshold": 0.6, "merge_gap": 100, "min_length": 0}),
        ("regions", {"window": 60, "step": 7, "merge_gap": 20_000, "measure": "fourier-power-corrected"}),
        ("regions", {"window": 30, "step": 100, "threshold": 0.6, "merge_gap": 100, "min_length": 0, "snap": "none"}),
        ("regions", {"window": 60, "step": 7, "merge_gap": 20_000, "snap": "none"}),
        ("regions", {"window": 6000, "snap": "none"}),
        ("regions", {"method": "segments", "merge_gap": 500, "snap": "none"}),
        ("regions", {"method": "hmm", "snap": "none"}),
        ("regions", {"window": 6000}),
        ("regions", {"method": "segments", "merge_gap": 500}),
        ("regions", {"method": "hmm"}),
        ("regions", {"method": "hmm", "decoding": "viterbi"}),
    ],
)
def test_batched_features_match_per_contig_features(assembly, name, overrides):
    analysis = get_registry()[name]
    settings = analysis.resolve_settings(overrides)
    expected = [
        analysis.compute_features(assembly, Locus.from_sequence(contig), settings)
        for contig in assembly.sequences.values()
    ]
    assert list(analysis.compute_features(assembly, None, settings)) == list(Features.concatenate(expected)) != []


@pytest.mark.parametrize("extension", ["bed", "gff3", "gtf", "tsv", "fna", "gbk"])
@pytest.mark.parametrize("name", ["regions", "segments"])
def test_streamed_fast_path_export_matches_general_export(assembly, tmp_path, monkeypatch, name, extension):
    guiapp.export(assembly, name, streamed := tmp_path / f"streamed.{extension}")
    for writer in (bed_writer, gff3_writer):
        monkeypatch.setattr(writer, "has_simple_ranges", lambda features: False)
    analysis = get_registry()[name]
    settings = analysis.resolve_settings({})
    comments = _build_comments(assembly, analysis, None, settings)
    features = analysis.compute_features(assembly, None, settings)
    write_features(whole := tmp_path / f"whole.{extension}", assembly, features, comments=comments)
    assert streamed.read_bytes() == whole.read_bytes()


@pytest.mark.parametrize(
    ("name", "extension"), [("ami", "bw"), ("entropy", "tsv"), ("segments", "bed"), ("regions", "gff3")]
)
def test_results_do_not_depend_on_the_thread_count(assembly, tmp_path, name, extension):
    outputs = set()
    for threads in (1, 2, 5):
        with guiapp.using_threads(threads):
            guiapp.export(replace(assembly, cache=LruCache()), name, path := tmp_path / f"result.{extension}")
        outputs.add(path.read_bytes())
    assert len(outputs) == 1


@pytest.mark.parametrize("prefix", ["", "ABC"])
def test_gene_fast_path_export_matches_general_export(assembly, tmp_path, monkeypatch, prefix):
    genes = guiapp.find_genes(assembly, organism="prokaryote")
    assert gff3_writer._has_simple_genes(genes) and genes.partial5.any() and genes.partial3.any()
    write_features(fast := tmp_path / "fast.gff3", assembly, genes, locus_tag_prefix=prefix)
    monkeypatch.setattr(gff3_writer, "_has_simple_genes", lambda features: False)
    write_features(general := tmp_path / "general.gff3", assembly, genes, locus_tag_prefix=prefix)
    assert fast.read_bytes() == general.read_bytes()
