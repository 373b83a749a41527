"""Fits the RNA models: first to the annotated genes, then also to its own confident calls in the other genomes.

Only one archaeon and few selenocysteine tRNAs and tmRNAs are annotated, so the second step matters.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from guiapp.genes.pretraining.rna_cloverleaves import FLANK, TrnaExample, fit_cloverleaf, fit_isotype_tables
from guiapp.genes.pretraining.rna_data import RnaReference, load_references
from guiapp.genes.pretraining.rna_profiles import build_seed_index, fit_profile
from guiapp.genes.rna import forms, trna
from guiapp.genes.rna.finder import find_candidates
from guiapp.genes.rna.model import RRNA_PROFILES, RnaModel
from guiapp.genes.rna.profile import align_in_range
from guiapp.genome.feature import Feature
from guiapp.runtime.arrays import Array, Codes

_SELF_TRAINING_ROUNDS = 2
_MIN_SELF_TRAINING_LOG_ODDS = {"tRNA": 8.0, "rRNA": 3.0, "tmRNA": 1.0}
_SEED_COUNTS = {"5S": 1800, "16S": 400, "23S": 700, "tmRNA": 2000}
_MIN_RRNA_COLUMN_SCORE = 0.3
# Typical tRNAs score far above any threshold, so the model is fitted mainly to the divergent ones of phages.
_TYPICAL_WEIGHT = 0.1
_TMRNA_5_LENGTH, _TMRNA_3_LENGTH = 22, 32
_CONSERVED_TMRNA_START = bytes([2, 2, 2])  # GGG; a permuted gene begins elsewhere.


@dataclass
class _TrainingSet:
    trnas: defaultdict[str, list[TrnaExample]] = field(default_factory=lambda: defaultdict(list))  # By form.
    rrnas: defaultdict[tuple[str, str], list[Codes]] = field(default_factory=lambda: defaultdict(list))
    tmrna_halves: list[tuple[Codes, Codes]] = field(default_factory=list)

    def add_genes(self, reference: RnaReference, genes: Iterable[Feature], *, is_annotated: bool) -> None:
        """A genome contributes one rRNA gene of each size, because its copies are nearly identical."""
        rrnas = {}
        for gene in genes:
            product = gene.get("product")
            if gene.kind == "tRNA":
                form = "selenocysteine" if product == "tRNA-Sec" else "standard"
                amino_acid = product.removeprefix("tRNA-") if is_annotated and reference.domain != "phage" else ""
                is_typical = form == "standard" and reference.domain in ("bacterial", "archaeal", "organellar")
                example = TrnaExample(
                    reference.get_bases(gene, FLANK), amino_acid, _TYPICAL_WEIGHT if is_typical else 1
                )
                self.trnas["mitochondrial" if reference.domain == "mitochondrial" else form].append(example)
            elif gene.kind == "rRNA":
                rrnas[product.partition(" ")[0], reference.domain] = reference.get_bases(gene)
        for key, bases in rrnas.items():
            self.rrnas[key].append(bases)


def build_arrays(data_directory: Path) -> dict[str, Array]:
    return fit_model(load_references(data_directory)).to_arrays()


def fit_model(references: Sequence[RnaReference]) -> RnaModel:
    model = _fit_training_set(_collect_annotated_genes(references))
    for _ in range(_SELF_TRAINING_ROUNDS):
        training_set = _collect_annotated_genes(references)
        for reference in references:
            if reference.domain in ("bacterial", "archaeal"):
                add_genes = _add_permuted_tmrnas if reference.features else _add_predicted_genes
                add_genes(training_set, reference, model)
        model = _fit_training_set(training_set)
    return replace(model, min_rrna_column_score=_MIN_RRNA_COLUMN_SCORE)


def _collect_annotated_genes(references: Sequence[RnaReference]) -> _TrainingSet:
    training_set = _TrainingSet()
    for reference in references:
        genes = reference.select_genes("tRNA") + reference.select_genes("rRNA")
        training_set.add_genes(reference, genes, is_annotated=True)
        for bases in map(reference.get_bases, reference.select_genes("tmRNA")):
            if reference.domain == "bacterial" and bases.tobytes().startswith(_CONSERVED_TMRNA_START):
                training_set.tmrna_halves.append((bases[:_TMRNA_5_LENGTH], bases[-_TMRNA_3_LENGTH:]))
    return training_set


def _add_permuted_tmrnas(training_set: _TrainingSet, reference: RnaReference, model: RnaModel) -> None:
    """Locate the halves inside each annotated gene that does not begin with one."""
    for bases in map(reference.get_bases, reference.select_genes("tmRNA")):
        if not bases.tobytes().startswith(_CONSERVED_TMRNA_START):
            profiles = model.tmrna_5_profile, model.tmrna_3_profile
            half5, half3 = (align_in_range(profile, bases, 0, len(bases)) for profile in profiles)
            training_set.tmrna_halves.append((bases[half5.start : half5.end], bases[half3.start : half3.end]))


def _add_predicted_genes(training_set: _TrainingSet, reference: RnaReference, model: RnaModel) -> None:
    """Add the confident calls of a prokaryote that has no RNA annotation."""
    genes = []
    for sequence in reference.sequences.values():
        for candidate in find_candidates(sequence, model):
            gene = candidate.feature
            if candidate.log_odds < _MIN_SELF_TRAINING_LOG_ODDS.get(gene.kind, 0) or gene.partial5 or gene.partial3:
                continue
            if gene.kind == "tmRNA":
                half5, half3 = (reference.get_bases(Feature(gene.seqid, "", (half,))) for half in candidate.motifs)
                training_set.tmrna_halves.append((half5, half3))
            else:
                genes.append(gene)
    training_set.add_genes(reference, genes, is_annotated=False)


def _fit_training_set(training_set: _TrainingSet) -> RnaModel:
    trnas = {
        form: list({example.bases[FLANK:-FLANK].tobytes(): example for example in examples[::-1]}.values())
        for form, examples in training_set.trnas.items()
    }
    standard_form = forms.get_standard_form()
    standard_scores = fit_cloverleaf(trnas["standard"], standard_form, trna.STANDARD_LIMITS)
    # Without an archaeal gene, the bacterial profile finds the first ones.
    rrnas = [
        training_set.rrnas[size, domain] or training_set.rrnas[size, "bacterial"] for size, domain in RRNA_PROFILES
    ]
    rrna_profiles = tuple(map(fit_profile, rrnas))
    tmrna_5_profile, tmrna_3_profile = map(fit_profile, zip(*training_set.tmrna_halves, strict=True))
    seed_counts = [_SEED_COUNTS[name] for name in (*(size for size, _ in RRNA_PROFILES), "tmRNA")]
    return RnaModel(
        standard_trna=standard_scores,
        selenocysteine_trna=fit_cloverleaf(
            trnas["selenocysteine"], forms.get_selenocysteine_form(), trna.SELENOCYSTEINE_LIMITS
        ),
        mitochondrial_trna=fit_cloverleaf(
            trnas["mitochondrial"], forms.get_mitochondrial_form(), trna.MITOCHONDRIAL_LIMITS
        ),
        isotype_tables=fit_isotype_tables(trnas["standard"], standard_form, standard_scores, trna.STANDARD_LIMITS),
        rrna_profiles=rrna_profiles,
        min_rrna_column_score=0.0,
        tmrna_5_profile=tmrna_5_profile,
        tmrna_3_profile=tmrna_3_profile,
        seeds=build_seed_index([*rrna_profiles, tmrna_3_profile], seed_counts),
    )
