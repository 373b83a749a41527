"""Partitions a file's sequences into groups that each get one finder and one genetic code.

What the file states takes precedence. The other sequences are clustered, and each cluster is classified from a sample.
The largest cluster sets the default, from which a smaller one deviates only on stronger evidence.
"""

from bisect import insort
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from guiapp.genes.common.code_choice import CodeChoice, CodeOrigin, get_explicit_code
from guiapp.genes.grouping import composition
from guiapp.genes.grouping.organism_classifier import EUKARYOTE_THRESHOLD, MIN_UNCERTAIN_SCORE, score_eukaryote
from guiapp.genes.prokaryote.codes import detect_code
from guiapp.genes.prokaryote.model import load_pretrained_weights
from guiapp.genes.transcripts.detection import detect_transcript_code, is_transcript_set
from guiapp.genome.declarations import Declaration, SequenceKind, read_declaration
from guiapp.genome.genetic_code import DEFAULT_CODE
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Floats, Ints
lazy from guiapp.genes.eukaryote.training import detect_nuclear_code  # Not imported for prokaryotes.
lazy from guiapp.genes.grouping.plant_sketch import find_plant_organelles
lazy from guiapp.genome.organelle_markers import find_markers

_MIN_CHROMOSOME_LENGTH = 500_000  # Enough to train on, and to be classified on its own.
_MAX_CHROMOSOME_COUNT, _MAX_CLUSTERED_COUNT = 24, 5000
_MIN_SPECIES_DIVERGENCE = 0.04  # Between prokaryote chromosomes that get separate models.
_MAIN_SAMPLE_BASES, _MINOR_SAMPLE_BASES = 120_000, 30_000
# How far past the classifier's threshold a large cluster, or a smaller one, must be to differ from the default.
_LARGE_MARGIN, _MINOR_MARGIN = 1.5, 4.0
_MIN_MINOR_EUKARYOTE_BASES = 50_000  # A bacterium's RNA operons and repeats look nuclear too.
_MAX_ANIMAL_MTDNA_LENGTH, _MAX_PLASTID_LENGTH, _MAX_PLANT_MTDNA_LENGTH = 50_000, 250_000, 1_200_000


class Classification(NamedTuple):
    kind: SequenceKind
    code: CodeChoice
    is_inferred: bool = False  # Whether `kind` was inferred from the bases.

    @property
    def organism(self) -> str:
        """The finder, as the parameter `organism` names it."""
        return self.kind if self.kind in ("eukaryote", "transcripts") else "prokaryote"


class SequenceGroup(NamedTuple):
    names: tuple[str, ...]  # In the order of the file.
    classification: Classification


@dataclass(eq=False)
class _Cluster:
    sequences: list[Sequence]  # The first is the seed.
    declaration: Declaration
    is_remainder: bool = False  # Its sequences were too short or too many to cluster.

    @cached_property
    def length(self) -> int:
        return sum(sequence.length for sequence in self.sequences)

    @cached_property
    def kmer_counts(self) -> Ints:
        return composition.count_tetramers(self.sequences[:: len(self.sequences) // 200 + 1]).sum(axis=0)

    @property
    def is_large(self) -> bool:
        return self.length >= _MIN_CHROMOSOME_LENGTH

    @property
    def is_chromosome(self) -> bool:
        return self.sequences[0].length >= _MIN_CHROMOSOME_LENGTH


def group_sequences(genome: Genome, organism: str = "auto", code: int | None = None) -> list[SequenceGroup]:
    """Return the groups, largest first. An explicit `organism` or `code` replaces detection."""

    def build_groups() -> list[SequenceGroup]:
        classifier = _Classifier(code, may_be_transcripts=organism == "auto")
        classified = classifier.classify_partitions(_partition_sequences(genome, organism))
        indices = {name: index for index, name in enumerate(genome.sequences)}
        return [
            SequenceGroup(tuple(sorted((member.name for member in members), key=indices.__getitem__)), result)
            for members, result in _merge_clusters(classified)
        ]

    return genome.cache.get(("sequence groups", organism, code), build_groups)


def _partition_sequences(genome: Genome, organism: str) -> dict[Declaration, list[Sequence]]:
    """A requested organism overrides every declaration but those of organelles beside a nuclear genome."""
    declarations = list(map(read_declaration, genome.sequences.values()))
    has_nuclear_sequence = any(kind in (None, "eukaryote") for kind, _ in declarations)
    partitions = defaultdict(list)
    for sequence, declaration in zip(genome.sequences.values(), declarations, strict=True):
        if organism != "auto" and not (declaration.is_unspliced and (has_nuclear_sequence or organism == "prokaryote")):
            declaration = declaration._replace(kind=cast(SequenceKind, organism))
        partitions[declaration].append(sequence)
    return partitions


def _build_clusters(sequences: list[Sequence], declaration: Declaration) -> list[_Cluster]:
    """Build one cluster per chromosome, since composition does not separate all species, and a few for the rest."""
    if len(sequences) == 1:
        return [_Cluster(sequences, declaration)]
    by_length = sorted(sequences, key=lambda sequence: -sequence.length)
    chromosome_count = sum(sequence.length >= _MIN_CHROMOSOME_LENGTH for sequence in by_length[:_MAX_CHROMOSOME_COUNT])
    clusters = [_Cluster([sequence], declaration) for sequence in by_length[:chromosome_count]]
    others = by_length[chromosome_count:]
    contigs = [sequence for sequence in others[:_MAX_CLUSTERED_COUNT] if sequence.length >= composition.MIN_SEED_LENGTH]
    if contigs:
        counts = composition.count_tetramers(contigs)
        seeds = composition.choose_seeds(counts)
        labels = composition.assign_clusters(counts, counts[seeds])
        labels[seeds] = range(len(seeds))
        for label, seed in enumerate(seeds):
            members = [contigs[row] for row in np.flatnonzero(labels == label) if row != seed]
            clusters.append(_Cluster([contigs[seed], *members], declaration))
    if remainder := others[len(contigs) :]:
        clusters.append(_Cluster(remainder, declaration, is_remainder=True))
    return clusters


class _Classifier:
    def __init__(self, requested_code: int | None, may_be_transcripts: bool) -> None:
        self._requested_code, self._may_be_transcripts = requested_code, may_be_transcripts
        self._default: Classification | None = None
        self._large_kinds: set[SequenceKind] = set()

    def classify_partitions(
        self, partitions: dict[Declaration, list[Sequence]]
    ) -> list[tuple[_Cluster, Classification]]:
        classified, queue = [], []
        groups = [_Cluster(sequences, declaration) for declaration, sequences in partitions.items()]
        for rank, group in enumerate(sorted(groups, key=lambda cluster: -cluster.length)):
            kind, needs_detection = group.declaration.kind, not rank and self._may_be_transcripts
            if kind == "transcripts" or (needs_detection and is_transcript_set(group.sequences)):
                code = self._get_explicit_code(group) or detect_transcript_code(group.sequences)
                classified.append((group, Classification("transcripts", code, kind != "transcripts")))
            elif kind in ("mitochondrion", "plastid"):
                singles = [_Cluster([sequence], group.declaration) for sequence in group.sequences]
                classified += [(single, self._classify_stated_organelle(single, kind)) for single in singles]
            else:
                queue += _build_clusters(group.sequences, group.declaration)
        queue.sort(key=lambda cluster: cluster.length)
        while queue:
            cluster = queue.pop()
            classification, score = self._classify_cluster(cluster)
            organelles, others = self._extract_organelles(cluster, score)
            if not organelles and classification.kind == "eukaryote" and classification.is_inferred:
                organelles, others = self._extract_plant_organelles(cluster)
            if not organelles:
                self._default = self._default or classification
                self._large_kinds |= {classification.kind} if cluster.is_large else set()
                classified.append((cluster, classification))
            elif others:
                insort(queue, replace(cluster, sequences=others), key=lambda cluster: cluster.length)
            classified += organelles
        return classified

    def _get_explicit_code(self, cluster: _Cluster) -> CodeChoice | None:
        return get_explicit_code(self._requested_code, cluster.declaration.code)

    def _classify_stated_organelle(self, cluster: _Cluster, kind: SequenceKind) -> Classification:
        if code := self._get_explicit_code(cluster):
            return Classification(kind, code)
        if kind == "mitochondrion" and (number := find_markers(cluster.sequences[0]).mitochondrial_code):
            return Classification(kind, CodeChoice(number, CodeOrigin.MARKERS))
        tables = load_pretrained_weights().profile.generic.coding
        number = detect_code(Genome.from_sequences(*cluster.sequences), tables).code
        is_plant_mitochondrion = kind == "mitochondrion" and number == DEFAULT_CODE
        return Classification(kind, CodeChoice(1 if is_plant_mitochondrion else number, CodeOrigin.DETECTED))

    def _classify_cluster(self, cluster: _Cluster) -> tuple[Classification, float]:
        """Also return the log-odds that it is nuclear, or -inf if its kind is declared."""
        kind, code, default = cluster.declaration.kind, self._get_explicit_code(cluster), self._default
        genome, score = Genome.from_sequences(*cluster.sequences), -np.inf
        if kind is None or (kind == "prokaryote" and code is None):
            expected_code = default.code.number if default and default.kind == "prokaryote" else DEFAULT_CODE
            sample_bases = _MAIN_SAMPLE_BASES if default is None or cluster.is_large else _MINOR_SAMPLE_BASES
            tables = load_pretrained_weights().profile.generic.coding
            detection = detect_code(genome, tables, expected_code, sample_bases)
            if kind is None:
                score = score_eukaryote(genome, detection)
                kind = "eukaryote" if score > self._get_eukaryote_threshold(cluster) else "prokaryote"
            if kind == "prokaryote":
                code = code or CodeChoice(detection.code, CodeOrigin.DETECTED)
        if code is None:
            code = default.code if default and default.kind == kind else detect_nuclear_code(genome)
        return Classification(kind, code, is_inferred=cluster.declaration.kind is None), score

    def _get_eukaryote_threshold(self, cluster: _Cluster) -> float:
        if self._default is None or len(self._large_kinds) > 1:
            return EUKARYOTE_THRESHOLD
        margin = _LARGE_MARGIN if cluster.is_large else _MINOR_MARGIN
        if self._default.kind == "eukaryote":
            return EUKARYOTE_THRESHOLD - margin
        return EUKARYOTE_THRESHOLD + margin if cluster.length >= _MIN_MINOR_EUKARYOTE_BASES else np.inf

    def _extract_organelles(
        self, cluster: _Cluster, score: float
    ) -> tuple[list[tuple[_Cluster, Classification]], list[Sequence]]:
        """If the seed is an organelle, split the cluster into the organelles of about its size and the rest."""
        organelles, others, seed = [], [], cluster.sequences[0]
        if cluster.declaration.kind == "eukaryote" or not (seed_result := _identify_organelle(seed, score)):
            return [], cluster.sequences
        for sequence in cluster.sequences:
            result: Classification | None = seed_result if sequence is seed else None
            if not result and seed.length / 2 < sequence.length < 2 * seed.length:
                result = _identify_organelle(sequence, score)
            if result:
                organelles.append(self._isolate_organelle(sequence, cluster, result))
            else:
                others.append(sequence)
        return organelles, others

    def _extract_plant_organelles(
        self, cluster: _Cluster
    ) -> tuple[list[tuple[_Cluster, Classification]], list[Sequence]]:
        """Split a cluster that looks nuclear into the sequences that match a plant organelle and the rest."""
        kinds, organelles = find_plant_organelles(cluster.sequences), []
        for sequence in cluster.sequences:
            if kind := kinds.get(sequence.name):
                code = CodeChoice(DEFAULT_CODE if kind == "plastid" else 1, CodeOrigin.STANDARD)
                organelles.append(self._isolate_organelle(sequence, cluster, Classification(kind, code, True)))
        return organelles, [sequence for sequence in cluster.sequences if sequence.name not in kinds]

    def _isolate_organelle(
        self, sequence: Sequence, cluster: _Cluster, result: Classification
    ) -> tuple[_Cluster, Classification]:
        single = _Cluster([sequence], cluster.declaration)
        return single, result._replace(code=self._get_explicit_code(single) or result.code)


def _identify_organelle(sequence: Sequence, eukaryote_score: float) -> Classification | None:
    """A longer sequence needs more marker genes, as nuclear DNA has copies of a few and bacteria have homologs."""
    length = sequence.length
    max_length = _MAX_ANIMAL_MTDNA_LENGTH
    if eukaryote_score > MIN_UNCERTAIN_SCORE:
        max_length = _MAX_PLANT_MTDNA_LENGTH if eukaryote_score > EUKARYOTE_THRESHOLD else _MAX_PLASTID_LENGTH
    if length > max_length:
        return None
    mitochondrial_count, plastid_count, code = find_markers(sequence)
    if code and (length <= _MAX_ANIMAL_MTDNA_LENGTH or (length <= _MAX_PLASTID_LENGTH and mitochondrial_count >= 4)):
        return Classification("mitochondrion", CodeChoice(code, CodeOrigin.MARKERS), is_inferred=True)
    if plastid_count >= 3 and length <= _MAX_PLASTID_LENGTH and eukaryote_score > MIN_UNCERTAIN_SCORE:
        return Classification("plastid", CodeChoice(DEFAULT_CODE, CodeOrigin.MARKERS), is_inferred=True)
    if mitochondrial_count >= 5 and not code and eukaryote_score > EUKARYOTE_THRESHOLD:
        return Classification("mitochondrion", CodeChoice(1, CodeOrigin.MARKERS), is_inferred=True)
    return None


def _merge_clusters(classified: list[tuple[_Cluster, Classification]]) -> list[tuple[list[Sequence], Classification]]:
    """Merge clusters of one kind and code, but keep the chromosomes of different prokaryotes separate."""
    heads: list[tuple[_Cluster, Classification]] = []  # The first cluster of each merged group.
    members: dict[_Cluster, list[Sequence]] = {}
    for cluster, result in sorted(classified, key=lambda pair: (pair[0].is_remainder, -pair[0].length)):
        key = result.kind, result.code.number
        matches = [head for head, other in heads if (other.kind, other.code.number) == key]
        is_new = not matches or (
            result.kind == "prokaryote"
            and cluster.is_chromosome
            and _compute_divergences(cluster, matches).min() > _MIN_SPECIES_DIVERGENCE
        )
        # Short contigs of a mixed file may belong to any of its large genomes.
        large = [head for head, _ in heads if head.declaration == cluster.declaration and head.is_large]
        if is_new:
            heads.append((cluster, result))
            members[cluster] = list(cluster.sequences)
        elif cluster.is_remainder and len(targets := list(dict.fromkeys([*matches, *large]))) > 1:
            target_counts = np.array([target.kmer_counts for target in targets])
            labels = composition.assign_clusters(composition.count_tetramers(cluster.sequences), target_counts)
            for sequence, label in zip(cluster.sequences, labels.tolist(), strict=True):
                members[targets[label]].append(sequence)
        else:
            nearest = matches[_compute_divergences(cluster, matches).argmin() if len(matches) > 1 else 0]
            members[nearest] += cluster.sequences
    merged = [(members[head], result) for head, result in heads]
    return sorted(merged, key=lambda pair: -sum(sequence.length for sequence in pair[0]))


def _compute_divergences(cluster: _Cluster, others: list[_Cluster]) -> Floats:
    return np.array([composition.compute_divergence(cluster.kmer_counts, other.kmer_counts) for other in others])
