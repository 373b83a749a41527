import numpy as np
import pytest

from guiapp.formats.loading.load import load
from guiapp.genes import training
from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.eukaryote.learning import TASK
from guiapp.genes.eukaryote.training import train, train_on_annotation
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import example_path
from guiapp.runtime.jobs import Cancelled, Job, job_context, using_threads
from tests.dna import generate_dna, make_genome
from tests.genes.eukaryote.gene_checks import assert_well_formed, compute_match_fraction
from tests.spliced_dna import generate_spliced_dna

DEFAULTS = PredictionOptions()


def test_self_training_finds_simulated_genes(spliced, finder):
    genome, reference = spliced
    genes = finder.predict_all_genes(genome, DEFAULTS)
    assert compute_match_fraction(genes, reference) > 0.9
    assert "trained on" in finder.summary
    assert {gene.get("transl_table") for gene in genes} == {"1"}
    assert np.all((genes.score >= 0.5) & (genes.score <= 1))


def test_training_on_annotation_generalises(spliced):
    bases, reference = generate_spliced_dna(100_000, seed=1)
    genes = train_on_annotation(*spliced).predict_all_genes(make_genome(bases), DEFAULTS)
    assert compute_match_fraction(genes, reference) > 0.9


@pytest.mark.parametrize("count", [0, 5])
def test_annotation_with_too_few_genes_is_rejected(spliced, count):
    with pytest.raises(InputError, match=f"Only {count} annotated genes"):
        train_on_annotation(spliced[0], spliced[1].take(np.arange(count)))


def test_training_is_independent_of_thread_count_and_case(spliced, finder):
    with using_threads(1):
        retrained = train(make_genome(spliced[0].first.get_bases().lower()))
    for name, values in finder.to_arrays().items():
        assert np.array_equal(values, retrained.to_arrays()[name])


@pytest.mark.parametrize(
    "bases", [b"", b"A", b"N" * 500_000, b"A" * 100_000, b"CAGGTA" * 16_000, generate_dna(120_000)], ids=len
)
def test_input_without_genes_uses_pretrained_model(bases):
    genome = make_genome(bases)
    finder = train(genome)
    assert finder.summary.startswith("Pretrained")
    for gene in finder.predict_all_genes(genome, DEFAULTS):
        assert_well_formed(gene, genome)


def test_training_reports_progress_and_can_be_cancelled():
    fractions = []

    def record_progress(task, fraction):
        fractions.extend([fraction] * (task == TASK and fraction is not None))

    job = Job(lambda: max(fractions, default=0) > 0.6, record_progress)
    with job_context(job), pytest.raises(Cancelled):
        train(make_genome(generate_spliced_dna(100_000, seed=1)[0]))
    assert fractions == sorted(fractions) and 0.6 < fractions[-1] < 0.8


def test_ciliate_code_is_detected():
    example, parts = load(example_path()), []
    for seed, gene in enumerate(example.annotations[0].features.select_kind("CDS").take(np.arange(10, 160))):
        codons = np.frombuffer(gene.get_bases(example.first).upper(), "S3").copy()
        codons[codons == b"CAA"], codons[codons == b"CAG"], codons[[0, -1]] = b"TAA", b"TAG", (b"ATG", b"TGA")
        parts += [generate_dna(300, seed, gc=0.3), codons.tobytes()]
    genome = make_genome(b"".join(parts))
    finder = train(genome)
    assert "Genetic code 6 (detected)" in finder.summary
    # With one stop codon, the flanks often have an upstream ATG in frame, so only the 3' ends are compared.
    called = {gene.get_bases(genome.first)[-90:] for gene in finder.predict_all_genes(genome, DEFAULTS)}
    assert len({part[-90:] for part in parts} & called) > 110


def test_sparse_genes_are_found_without_self_training():
    bases, reference = generate_spliced_dna(12_000, seed=2)
    finder = train(genome := make_genome(bases + generate_dna(200_000, gc=0.4)))
    assert finder.summary.startswith("Pretrained")
    genes = finder.predict_all_genes(genome, DEFAULTS)
    expected, actual = ({piece for gene in part for piece in gene.pieces} for part in (reference, genes))
    assert len(actual & expected) >= len(expected) / 2
    assert np.count_nonzero(genes.start > len(bases)) <= 3


def test_medium_length_input_is_trained_on():
    bases, reference = generate_spliced_dna(100_000, seed=1)
    finder = train(genome := make_genome(bases))
    assert "trained on" in finder.summary
    assert compute_match_fraction(finder.predict_all_genes(genome, DEFAULTS), reference) > 0.85


def test_summary_names_selected_organism(spliced):
    assert training.train(spliced[0]).summary.startswith("Taken for a eukaryote")
    assert training.train(spliced[0], "prokaryote").summary.startswith("Prokaryote model")
    with pytest.raises(InputError, match="auto, prokaryote, eukaryote"):
        training.train(spliced[0], "plant")
