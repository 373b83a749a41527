import inspect
import subprocess
import sys

import pytest

import guiapp
from guiapp.api.keyword_generator import KEYWORDS_PATH, build_source
from guiapp.plugins.registry import get_registry


def test_keywords_are_up_to_date():
    assert KEYWORDS_PATH.read_text(encoding="utf-8") == build_source(), "run python -m guiapp.api.keyword_generator"


def test_signatures_list_keywords_with_defaults():
    functions = [getattr(guiapp, name) for name in guiapp.__all__] + [guiapp.OpenProject.set_parameters]
    signatures = [vars(f)["__signature__"] for f in functions if inspect.isfunction(f) and has_keywords(f)]
    assert len(signatures) > 15
    declared = get_registry().parameters
    for signature in signatures:
        keywords = [item for item in signature.parameters.values() if item.kind is item.KEYWORD_ONLY]
        defaults = {item.name: item.default for item in keywords if item.name in declared}
        assert defaults and defaults == {name: declared[name].default for name in defaults}


def has_keywords(function):
    return inspect.unwrap(function).__code__.co_flags & inspect.CO_VARKEYWORDS


def test_misspelt_keyword_gets_suggestion(genome):
    with pytest.raises(guiapp.InputError, match="Did you mean window"):
        guiapp.track(genome, locus="line", windw=90)


@pytest.mark.parametrize("name", ["find_genes", "regions", "translate", "to_biopython", "evaluate", "annotate"])
def test_path_instead_of_genome_is_named(name):
    with pytest.raises(guiapp.InputError, match=r"Genome from guiapp.load.*not str"):
        getattr(guiapp, name)("genome.fna")


def test_reprs_are_one_short_line():
    whole = guiapp.example()
    genome = guiapp.load(">s\n" + whole.first.get_bases(0, 30_000).decode())
    genes, inspection = guiapp.find_genes(genome), guiapp.inspect(genome)
    differences = guiapp.disagreements(genes, genes[3:])
    results = [
        whole, whole.first, whole.report, whole.annotations[0], whole.features, whole.features[-1], genes[:0],
        guiapp.track(genome), guiapp.segments(genome), guiapp.train(genome), guiapp.open_project(whole),
        guiapp.explain_gene(genome, guiapp.Locus("s", genes[1].start, genes[1].start + 3, genes[1].strand)),
        differences, differences[0], inspection, inspection.pairs(), inspection.spectrum(), inspection.chart(),
        guiapp.sweep(whole, "ami", "window", locus="1-30000", points=3), guiapp.compare_genomes(whole),
        guiapp.load(genome, guiapp.track(genome)).signals[0], guiapp.Plugin(), guiapp.Format("Title", print),
        *get_registry().analyses.values(), *get_registry().parameters.values(),
    ]  # fmt: skip
    for result in results:
        text = repr(result)
        assert text.startswith(f"<{type(result).__name__} ") and len(text) < 250 and "\n" not in text


def test_loading_imports_no_optional_library():
    code = "import guiapp, sys; guiapp.load('ACGT').features[:1]; guiapp.export; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "polars", "Bio.SeqRecord", "PySide6"} & set(modules)


def test_edits_of_reversed_sequence_keep_trained_model():
    project = guiapp.open_project(guiapp.example().first.get_bases(0, 5000).decode())
    project.reverse_complement_sequence()
    cache = project.genome.cache
    for location in ("100..175", "300..375"):
        project.add_feature("tRNA", location)
    assert project.genome.cache is cache
