import numpy as np
import pytest

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.parameter import Parameter
from guiapp.evaluation.reference import require_reference
from guiapp.evaluation.sample import Sample
from guiapp.evaluation.track_accuracy import AccuracyResult
from guiapp.evaluation.trial import Trial
from guiapp.evaluation.tuning import tune_settings
from guiapp.genome.locus import Locus
from guiapp.plugins.regions import Regions
from guiapp.plugins.registry import get_registry
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import Cancelled, Job, job_context, using_threads
from tests.evaluation.annotated import draw_sample, make_annotated_genome
from tests.evaluation.plugin_measure import PLUGIN_MEASURE

GENOME = make_annotated_genome(200)
GENES = GENOME.annotations[0].features
SAMPLE = Sample.draw(GENOME, require_reference(GENOME))
POOR_SETTINGS = {"snap": "none", "measure": "testcode", "window": 3000, "threshold": 1e-6}
MEASURES = [get_registry()[name] for name in ("ami", "iq", "testcode")]


class LongGenes(Analysis):
    """Predicts the reference genes and a 150 bp decoy after each, if they have at least `min_cds` bases."""

    name, title, help, draws = "long", "Long genes", "", "features"
    parameters = (Parameter("min_cds", 700, "", 0, 1000), Parameter("unbounded", 1, ""))

    def compute(self, genome, locus, settings):
        start, end = np.append(GENES.start, GENES.end + 10), np.append(GENES.end, GENES.end + 160)
        genes = GENES.from_arrays("chr1", "CDS", start, end, np.tile(GENES.strand, 2))
        genes = genes.take(genes.end - genes.start >= settings["min_cds"])
        return genes.take(genes.find_overlapping(*locus[:3]))


class Overfitting(LongGenes):
    """A higher `overfit` predicts more genes in the tuning blocks and fewer in the held-out blocks."""

    parameters = (Parameter("overfit", 0.5, "", 0, 1),)

    def compute(self, genome, locus, settings):
        in_tuning_blocks = SAMPLE.split(10**9)[0].blocks.intervals.contains(GENES.start)
        draws = np.random.default_rng(0).random(len(GENES))
        genes = GENES.take((draws < settings["overfit"]) == in_tuning_blocks)
        return genes.take(genes.find_overlapping(*locus[:3]))


def test_tuning_improves_accuracy_on_held_out_blocks(monkeypatch):
    samples, prepare = [], Trial.prepare
    monkeypatch.setattr(Trial, "prepare", lambda sample, *rest: samples.append(sample) or prepare(sample, *rest))
    result = tune_settings(SAMPLE, get_registry()["regions"], POOR_SETTINGS, MEASURES, ["windows"])
    assert result.before.value < 60 and 90 < result.after.low < result.after.value < result.after.high
    assert result.gain.low > 30 and result.changes["window"] < 600
    assert {sample.size for sample in samples} == {result.tuned_bases}
    assert result.tuned_bases + result.held_out_bases == GENOME.length


def test_tuning_is_independent_of_thread_count():
    with using_threads(1):
        expected = tune_settings(SAMPLE, get_registry()["regions"], POOR_SETTINGS, MEASURES)
    with using_threads(3):
        assert tune_settings(SAMPLE, get_registry()["regions"], POOR_SETTINGS, MEASURES) == expected


def test_tuning_accepts_plugin_measure():
    result = tune_settings(SAMPLE, Regions([PLUGIN_MEASURE, *MEASURES], {}), {"measure": "ami"}, [PLUGIN_MEASURE])
    assert result.settings["measure"] == "plugin" and result.settings["blend"] == pytest.approx(3, abs=0.5)


@pytest.mark.parametrize("method", ["windows", "segments", "hmm"])
def test_tuning_ranks_every_method_by_its_real_regions(method):
    regions = get_registry()["regions"]
    result = tune_settings(SAMPLE, regions, POOR_SETTINGS | {"method": method}, MEASURES[:1])
    assert sorted(result.methods) == ["Frame posterior (hmm)", "Segments", "Windows: AMI"]
    assert list(result.methods.values()) == sorted(result.methods.values(), reverse=True)
    training, held_out = (
        AccuracyResult.compute(part, regions, result.settings).bases.accuracy for part in SAMPLE.split(10**9)
    )
    assert training == pytest.approx(max(result.methods.values()), abs=0.5)
    assert held_out == pytest.approx(max(result.before.value, result.after.value))


def test_tuning_is_restricted_to_given_methods():
    result = tune_settings(SAMPLE, get_registry()["regions"], {"method": "hmm"}, MEASURES, ["segments"])
    assert result.settings["method"] == "segments" and list(result.methods) == [result.chosen] == ["Segments"]


def test_gene_track_is_tuned_for_stop_f1():
    result = tune_settings(SAMPLE, LongGenes(), {})
    assert (result.aim, result.after.value) == ("stop F1", 100) and 150 < result.changes["min_cds"] <= 300
    assert "Nothing beat" in tune_settings(SAMPLE, LongGenes(), result.settings).summary


def test_overfitted_settings_are_rejected():
    result = tune_settings(SAMPLE, Overfitting(), {})
    assert result.gain.high < 0 and result.settings == {"overfit": 0.5} and "Settings kept" in result.summary


def test_tuning_reports_progress_and_can_be_cancelled():
    fractions = []
    job = Job(
        lambda: len(fractions) > 3, lambda task, fraction: fractions.append(fraction) if "Tuning" in task else None
    )
    with job_context(job), pytest.raises(Cancelled):
        tune_settings(SAMPLE, get_registry()["regions"], POOR_SETTINGS, MEASURES)
    assert fractions == sorted(fractions) and 0 < fractions[-1] < 1


def test_tuning_rejects_single_class_range():
    coding_only = Sample.draw(GENOME, SAMPLE.reference, Locus("chr1", int(GENES.start[0]), int(GENES.end[0])))
    with pytest.raises(InputError, match="wider range"):
        tune_settings(coding_only, get_registry()["regions"], {}, MEASURES)


@pytest.mark.parametrize(("spacer", "expected_aim"), [(150, "accuracy"), (5000, "base F1")])
def test_objective_counts_precision_where_genes_are_far_apart(spacer, expected_aim):
    sample, regions = draw_sample(make_annotated_genome(40, spacer=spacer)), get_registry()["regions"]
    result = tune_settings(sample, regions, {"snap": "none", "threshold": 0.9}, methods=["windows"])
    assert result.aim == expected_aim
    assert AccuracyResult.compute(sample, regions, result.settings).bases.precision > 80
