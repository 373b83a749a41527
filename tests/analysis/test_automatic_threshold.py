import re

import numpy as np
import pytest

import guiapp
from guiapp.analysis.measure import AUTOMATIC_FDR, STEP, THRESHOLD, choose_threshold
from guiapp.genome.block_sample import get_block_sample
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.plugins.measures import AMI
from guiapp.runtime.errors import InputError
from tests.dna import generate_dna


def generate_p_values(coding_count, noncoding_count):
    rng = np.random.default_rng(0)
    return rng.beta(0.1, 8, coding_count), rng.random(noncoding_count)


def test_threshold_has_stated_false_discovery_rate_where_genes_are_rare():
    coding, noncoding = generate_p_values(2000, 98_000)
    threshold = choose_threshold(np.append(coding, noncoding))
    true_count, false_count = (coding <= threshold).sum(), (noncoding <= threshold).sum()
    assert false_count / (true_count + false_count) == pytest.approx(AUTOMATIC_FDR, abs=0.04)


def test_threshold_keeps_specificity_where_genes_are_dense():
    coding, noncoding = generate_p_values(90_000, 10_000)
    threshold = choose_threshold(np.append(coding, noncoding))
    assert (coding <= threshold).mean() > 0.9 and (noncoding > threshold).mean() > 0.85


def test_threshold_without_signal_is_bonferroni_level():
    assert choose_threshold(np.linspace(0.001, 1, 1000)) == AUTOMATIC_FDR / 1000
    assert choose_threshold(np.empty(0)) == AUTOMATIC_FDR


def test_only_parameter_with_automatic_value_accepts_auto():
    assert (THRESHOLD.check("AUTO"), THRESHOLD.check("0.5")) == ("auto", 0.5)
    with pytest.raises(InputError, match="a number or auto"):
        THRESHOLD.check("low")
    with pytest.raises(InputError, match="a number, not"):
        STEP.check("auto")


def test_threshold_follows_window_but_not_step():
    genome = guiapp.example()
    default, other_step, other_window = (AMI.resolve_threshold(genome, s) for s in ({}, {"step": 99}, {"window": 900}))
    assert default == other_step != other_window
    assert AMI.resolve_threshold(genome, {"threshold": 0.07}) == 0.07


@pytest.mark.parametrize(
    ("name", "overrides"), [("regions", {"snap": "none"}), ("segments", {"segment_rule": "threshold"})]
)
def test_header_states_threshold_that_reproduces_export(tmp_path, name, overrides):
    genome, automatic, explicit = guiapp.example(), tmp_path / "automatic.bed", tmp_path / "explicit.bed"
    guiapp.export(genome, name, automatic, locus="1-50,000", **overrides)
    threshold = float(re.search(r"threshold=(\S+)", automatic.read_text())[1])
    guiapp.export(genome, name, explicit, locus="1-50,000", threshold=threshold, **overrides)
    assert re.sub("# Automatic.*\n", "", automatic.read_text()) == explicit.read_text()


def test_block_sample_is_bounded_and_covers_small_genome():
    bases = generate_dna(10_000)
    genome = Genome.from_sequences(Sequence("a", bases[:250]), Sequence("b", b""), Sequence("c", bases[250:]))
    assert b"".join(piece.source for piece in get_block_sample(genome, 20_000, 100).sequences) == bases
    expected = b"".join(bases[start : start + 100] for start in range(0, 10_000, 1000))
    assert b"".join(piece.source for piece in get_block_sample(genome, 1000, 100).sequences) == expected
