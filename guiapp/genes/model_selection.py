"""Provides the trained or loaded model for a genome, cached in `genome.cache`. The finders are imported lazily."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path

from guiapp.analysis.analysis import get_file_version
from guiapp.genes.annotations import get_annotation_versions, select_annotated
from guiapp.genes.common.finder import SplicedInputs
from guiapp.genes.grouped_finder import GeneModel, get_original_model
from guiapp.genome.genome import Genome
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import report_progress, yield_to_higher_priority
lazy from guiapp.genes import training
lazy from guiapp.genes.grouping.groups import group_sequences
lazy from guiapp.genes.model_file import load_model
lazy from guiapp.genes.specialised.detection import specialise_model


def get_trained_model(
    genome: Genome, organism: str, code: int | None, on_annotation: bool, inputs: SplicedInputs
) -> GeneModel:
    def train_model() -> GeneModel:
        report_progress("Preparing the gene finder")  # Reading evidence and repeats can take many seconds.
        genes = select_annotated(genome, "CDS") if on_annotation else None
        if on_annotation and not genes:
            raise InputError(f"{genome.name} has no annotated CDS to train on. Train on the sequence instead.")
        return specialise_model(training.train(genome, organism, code, genes, inputs), genome, may_segment=code is None)

    versions = get_annotation_versions(genome) if on_annotation else None
    return _get_cached_model(genome, ("finder", organism, code, versions, inputs), train_model)


def get_saved_model(genome: Genome, path: str) -> GeneModel:
    def read_model() -> GeneModel:
        model = load_model(Path(path).expanduser())
        return replace(model, summary=f"Loaded from {Path(path).name}. {model.summary}")  # type: ignore[type-var]

    return _get_cached_model(genome, ("saved finder", get_file_version(path)), read_model)


def adapt_model(model: GeneModel, genome: Genome, organism: str, code: int | None, inputs: SplicedInputs) -> GeneModel:
    """Apply `inputs` and the stated codes to a saved model. Raises InputError if `organism` or `code` conflicts."""
    checks = ("organism", model.organism, organism), ("code", model.genetic_code, code)
    for name, actual, requested in checks:
        if requested not in ("auto", None, actual):
            raise InputError(
                f"The model is for {name} {actual}, not {requested}. Leave {name} on auto, or train another."
            )
    original = get_original_model(model)

    def build_model() -> GeneModel:
        recoded = training.apply_stated_codes(original, genome) if code is None else original
        return specialise_model(training.apply_inputs(recoded, inputs), genome, may_segment=code is None)

    return genome.cache.get((original, "adapted", code, inputs), build_model)


def detect_organisms(genome: Genome, organism: str, code: int | None) -> set[str]:
    """Return the organisms whose finders `get_trained_model` would use, without training them."""
    if organism != "auto" and len(genome.sequences) == 1:
        return {organism}
    if ("sequence groups", organism, code) not in genome.cache:
        yield_to_higher_priority()
    return {group.classification.organism for group in group_sequences(genome, organism, code)}


def _get_cached_model(genome: Genome, key: Hashable, build: Callable[[], GeneModel]) -> GeneModel:
    if key not in genome.cache:
        yield_to_higher_priority()
    return genome.cache.get(key, build)
