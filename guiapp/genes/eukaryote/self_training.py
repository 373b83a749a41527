"""Starts self-training from several pretrained models and from seed ORFs, and continues from the best start."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from guiapp.genes.eukaryote import learning
from guiapp.genes.eukaryote.learning import TrainingSet
from guiapp.genes.eukaryote.model import Model
from guiapp.genes.eukaryote.model_choice import measure_background_loss, rank_models, score_adapted_model
from guiapp.genes.eukaryote.pretrained import GENERAL, VERTEBRATE
from guiapp.genes.eukaryote.region import Region
from guiapp.genes.eukaryote.sample import Sample
from guiapp.genome.genetic_code import GeneticCode, get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.runtime.jobs import parallel_map, report_progress

MIN_TRAINING_BASES = 90_000
SAMPLE_BASES = 8_000_000
_HELD_OUT_BASES, _START_BASES = 390_000, 780_000
_START_COUNT = 4  # Of the pretrained models, besides the seed ORFs.
_ROUNDS = (1e6, 0.5), (2e6, 0.7)  # See `learning.refine_training_set`.
_LAST_ROUND = SAMPLE_BASES, 0.8
_MIN_EXAMPLES = 10
_MAX_VERTEBRATE_LOSS = 0.015  # Nats per base.
_MIN_SCORE_RATIO = 0.8  # Held-out scores vary by less than this between models of equal accuracy.


class _Start(NamedTuple):
    score: float  # On the held-out regions.
    title: str
    examples: TrainingSet


class TrainedModel(NamedTuple):
    model: Model
    summary: str  # Of its origin.
    is_trained: bool = False  # On the genome.


def train_model(genome: Genome, sample: Sample, models: Mapping[str, Model], code: GeneticCode) -> TrainedModel:
    """Return the model that suits `genome`. `models` holds the pretrained ones."""
    report_progress(learning.TASK)
    models = {name: model.with_code(code) for name, model in models.items()}
    names = rank_models(models, sample.take_regions(_HELD_OUT_BASES))
    if names[0] == VERTEBRATE and measure_background_loss(models[VERTEBRATE], sample) < _MAX_VERTEBRATE_LOSS:
        return TrainedModel(models[VERTEBRATE], "Pretrained vertebrate model: the DNA is like a vertebrate's")
    best_model, title = models[names[0]], f"Pretrained {names[0]} model"
    if genome.length < MIN_TRAINING_BASES:
        return TrainedModel(best_model, f"{title}: {genome.length:,} bases are too few to train on")
    held_out = sample.take_regions(min(_HELD_OUT_BASES, genome.length / 5))
    sample = Sample(sample.regions[len(held_out) :] + held_out)  # Only the last round reads the held-out regions.
    free_bases = sum(len(region.strands[0].bases) for region in sample.regions[: -len(held_out)])
    priors = {name: models[name] for name in names[:_START_COUNT]}
    start = _choose_start(sample, held_out, priors, models[GENERAL], min(_START_BASES, free_bases))
    rounds = [(min(size, free_bases), p) for size, p in _ROUNDS]
    examples = learning.refine_training_set(start.examples, rounds, progress=(0.2, 0.5))
    if examples.gene_count < _MIN_EXAMPLES:
        return TrainedModel(best_model, f"{title}: there are too few clear genes to train on")
    if score_adapted_model(examples.model, held_out) < _MIN_SCORE_RATIO * start.score:
        examples = start.examples
    else:
        examples = learning.refine_training_set(examples, [_LAST_ROUND], progress=(0.5, 0.9))
    summary = f"Eukaryote model trained on {examples.gene_count:,} genes found in {genome.name}, from {start.title}"
    return TrainedModel(examples.model, summary, is_trained=True)


def _choose_start(
    sample: Sample, held_out: list[Region], priors: Mapping[str, Model], general: Model, base_count: float
) -> _Start:
    """Fit a model to the genes that each prior finds and one to the seed ORFs, and return the best on `held_out`."""

    def try_start(name: str) -> _Start:
        if name in priors:
            title, examples = f"the {name} model", learning.predict_training_set(sample, priors[name], base_count)
        else:
            seeds = learning.build_seed_training_set(sample, get_genetic_code(general.code), base_count)
            examples = learning.refine_training_set(replace(seeds, prior=general), [(base_count, 0.3)], (0, 0.2))
            title = "its long ORFs"
        return _Start(score_adapted_model(examples.model, held_out), title, examples)

    return max(parallel_map(try_start, ["seeds", *priors]), key=lambda start: start.score)
