"""Trains a finder for each group of a genome's sequences, and adapts a saved model to the codes that a file states."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from guiapp.genes.common.code_choice import CodeOrigin
from guiapp.genes.common.finder import DEFAULT_INPUTS, GeneFinder, SplicedInputs
from guiapp.genes.grouped_finder import GeneModel, GroupedFinder, combine_finders, get_sequence_finder
from guiapp.genes.grouping.groups import Classification, group_sequences
from guiapp.genes.prokaryote import training as prokaryote
from guiapp.genes.prokaryote.rna_mask import prefetching_rna_masks
from guiapp.genome.declarations import read_declaration
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import DEFAULT_CODE
from guiapp.genome.genome import Genome
from guiapp.runtime.errors import InputError
lazy from guiapp.genes.eukaryote import training as eukaryote  # Not imported for prokaryotes.
lazy from guiapp.genes.transcripts import finder as transcripts

ORGANISMS = ("auto", "prokaryote", "eukaryote", "transcripts")
_INFERENCE_SUMMARIES = {
    "prokaryote": "Taken for a prokaryote, organelle or virus. ",
    "eukaryote": "Taken for a eukaryote, as its genes are spliced or lie apart. ",
    "mitochondrion": "Taken for a mitochondrion, by its conserved genes. ",
    "plastid": "Taken for a plastid, by its conserved genes. ",
    "transcripts": "Taken for transcripts or CDS. ",
}


def train(
    genome: Genome,
    organism: str = "auto",
    code: int | None = None,
    annotation: Features | None = None,
    inputs: SplicedInputs = DEFAULT_INPUTS,
) -> GeneModel:
    """Train on the CDS features of `annotation` if it is set. The summary names each group's finder and the reason."""
    if organism not in ORGANISMS:
        raise InputError(f"organism must be one of {', '.join(ORGANISMS)}, not {organism!r}.")
    trained: list[tuple[tuple[str, ...], GeneFinder]] = []
    for names, classification in group_sequences(genome, organism, code):
        part = genome.select_sequences(names)
        try:
            finder = _train_group(part, classification, annotation, inputs)
        except InputError:
            if annotation is None or not trained:
                raise
            finder = _train_group(part, classification, None, inputs)  # A small group has too few annotated genes.
        reason = _INFERENCE_SUMMARIES[classification.kind] * classification.is_inferred
        trained.append((names, _replace_summary(finder, reason + finder.summary)))
    return combine_finders(trained)


def apply_stated_codes(model: GeneModel, genome: Genome) -> GeneModel:
    """Return a finder that reads each sequence in the genetic code that it states, and the others with `model`.

    An organelle or prokaryote beside a nuclear genome gets a separate finder, since a eukaryote model would splice it.
    """
    members: dict[tuple[GeneFinder, int | None], list[str]] = defaultdict(list)
    for name, sequence in genome.sequences.items():
        finder = get_sequence_finder(model, name)
        kind, code = declaration = read_declaration(sequence)
        needs_code = kind == "mitochondrion" and code is None and finder.genetic_code == DEFAULT_CODE
        if needs_code or (declaration.is_unspliced and finder.organism == "eukaryote"):
            members[finder, None].append(name)
        else:
            members[finder, code or finder.genetic_code].append(name)
    if all(code == finder.genetic_code for finder, code in members):
        return model
    groups: list[tuple[Sequence[str], GeneFinder]] = []
    for (finder, code), names in members.items():
        if code is None:
            part = genome.select_sequences(names)
            groups += [
                (group.names, _train_group(part.select_sequences(group.names), group.classification, None))
                for group in group_sequences(part)
            ]
        elif code == finder.genetic_code:
            groups.append((names, finder))
        else:
            summary = f"The model for genetic code {finder.genetic_code}, in code {code} ({CodeOrigin.STATED})."
            groups.append((names, _replace_summary(finder.with_code(code), summary)))
    return combine_finders(sorted(groups, key=lambda group: -sum(genome[name].length for name in group[0])))


def apply_inputs(model: GeneModel, inputs: SplicedInputs) -> GeneModel:
    """Return a saved model whose eukaryote finders read `inputs`."""

    def apply(finder: GeneFinder) -> GeneFinder:
        return replace(finder, inputs=inputs) if finder.organism == "eukaryote" else finder  # type: ignore[type-var]

    if not isinstance(model, GroupedFinder):
        return apply(model)
    return replace(model, main=apply(model.main), others=tuple((names, apply(f)) for names, f in model.others))


def _train_group(
    genome: Genome, classification: Classification, annotation: Features | None, inputs: SplicedInputs = DEFAULT_INPUTS
) -> GeneFinder:
    if classification.organism == "transcripts":
        return transcripts.train(genome, classification.code)
    if classification.organism == "prokaryote":
        with prefetching_rna_masks(genome):
            return prokaryote.train(genome, classification.code, annotation)
    if annotation is None:
        return eukaryote.train(genome, classification.code, inputs)
    return eukaryote.train_on_annotation(genome, annotation, classification.code, inputs)


def _replace_summary(finder: GeneFinder, summary: str) -> GeneFinder:
    return replace(finder, summary=summary)  # type: ignore[type-var]
