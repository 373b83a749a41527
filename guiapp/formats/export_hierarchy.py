"""Adds the locus tags, genes, transcripts, IDs and parents that the output formats need."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, count, groupby
from operator import attrgetter, itemgetter

import numpy as np

from guiapp.formats.sequence_ontology import get_id_prefix
from guiapp.genome.columns import CategoricalColumn
from guiapp.genome.declarations import is_nuclear
from guiapp.genome.feature import FRAMESCOPE_SOURCE, Feature, Piece, Qualifiers, make_feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.hierarchy import GENE, PART, PROTEIN_KEYS, TRANSCRIPT, get_rank, infer_export_links, is_transcript
from guiapp.genome.isoform_names import get_provisional_name, replace_provisional_name
from guiapp.genome.protein import get_feature_code
from guiapp.genome.sequence import Sequence
from guiapp.genome.terminal_repeats import get_junction_repeat_length
from guiapp.runtime.arrays import BoolArray
from guiapp.runtime.jobs import checkpoint

_TAG_ATTRIBUTE = re.compile(r"(?:^|;) ?locus_tag=([^;,]+)")
_DEFAULT_PREFIX = "FS"
_GENE_KEYS = frozenset({"locus_tag", "gene", "gene_id", "pseudo", "pseudogene", "trans_splicing"})
_BATCH_FEATURES = 4096  # Short sequences are linked together, because each inference has a fixed cost.


def is_new_gene(feature: Feature) -> bool:
    """Whether `feature` is a predicted or user-added CDS that has no parent yet."""
    return feature.kind == "CDS" and feature.source == FRAMESCOPE_SOURCE and not feature.get("Parent")


def flag_framescope_cds(features: Features) -> BoolArray:
    return features.source.is_in(FRAMESCOPE_SOURCE) & features.kind.is_in("CDS")


def format_locus_tag(prefix: str, number: int) -> str:
    return f"{prefix or _DEFAULT_PREFIX}_{number:05}"


def iter_free_tags(prefix: str, used_tags: Container[str]) -> Iterator[str]:
    return (tag for number in count(1) if (tag := format_locus_tag(prefix, number)) not in used_tags)


def assign_locus_tags(genome: Genome, parts: Iterable[Features], prefix: str = "", kind: str = "") -> Iterator[Feature]:
    """Yield all features, or those of `kind`, with a locus tag and a genetic code on each new gene that lacks them."""
    has_new_genes = any(flag_framescope_cds(part).any() for part in parts)
    used_tags = set[str]().union(*map(collect_tags, parts if has_new_genes else ()))
    free_tags = iter_free_tags(prefix, used_tags)
    tags_by_name = defaultdict[tuple[str, str], str](free_tags.__next__)
    for row, feature in enumerate(chain.from_iterable(part.select_kind(kind) if kind else part for part in parts)):
        if not row % 256:
            checkpoint()
        if is_new_gene(feature):
            qualifiers = feature.qualifiers
            if not feature.get("locus_tag"):
                qualifiers = _replace_tag(qualifiers, next(free_tags))
            if not feature.get("transl_table") and (code := genome[feature.seqid].genetic_code):
                qualifiers += (("transl_table", str(code)),)
            feature = feature.with_qualifiers(qualifiers)
        elif name := get_provisional_name(feature):
            feature = replace_provisional_name(feature, tags_by_name[feature.seqid, name])
        yield feature


def assign_subset_tags(genome: Genome, subset: Features, superset: Features | None, prefix: str) -> Features:
    """Give each untagged new gene its tag in `superset` or, failing that, a tag that encodes its sequence and start."""
    tagged = assign_locus_tags(genome, [superset] if superset else [], prefix)
    tags = {(gene.seqid, gene.pieces): gene.get("locus_tag") for gene in tagged if is_new_gene(gene)}
    sequence_numbers = {name: number for number, name in enumerate(genome.sequences, 1)}

    def assign_tag(gene: Feature) -> Feature:
        if name := get_provisional_name(gene):
            suffix = f"S{sequence_numbers[gene.seqid]}{name.rpartition('.')[2]}"
            return replace_provisional_name(gene, f"{prefix or _DEFAULT_PREFIX}_{suffix}")
        tag = gene.get("locus_tag") or tags.get((gene.seqid, gene.pieces))
        suffix = f"S{sequence_numbers[gene.seqid]}{'R' if gene.strand < 0 else 'F'}{gene.start + 1}"
        tag = tag or f"{prefix or _DEFAULT_PREFIX}_{suffix}"
        return gene.with_qualifiers(_replace_tag(gene.qualifiers, tag))

    return Features.from_features(assign_tag(f) if is_new_gene(f) or get_provisional_name(f) else f for f in subset)


def _replace_tag(qualifiers: Qualifiers, tag: str) -> Qualifiers:
    return (("locus_tag", tag), *[pair for pair in qualifiers if pair[0] != "locus_tag"])


def collect_tags(features: Features) -> set[str]:
    if b"locus_tag=" not in features.attributes.buffer:
        return set()
    return {match[1] for text in features.attributes.tolist() if (match := _TAG_ATTRIBUTE.search(text))}


def group_by_sequence(features: Iterable[Feature]) -> Iterator[tuple[str, list[Feature]]]:
    return ((seqid, list(group)) for seqid, group in groupby(features, attrgetter("seqid")))


def make_parent(kind: str, child: Feature, pieces: tuple[Piece, ...] = ()) -> Feature:
    """Return a gene or transcript for `child`, by default over its span."""
    qualifiers = tuple([pair for pair in child.qualifiers if pair[0] in _GENE_KEYS])
    return make_feature(
        child.seqid, kind, pieces or _get_span(child), 0, child.partial5, child.partial3,
        child.score, qualifiers, child.source, -1, -1,
    )  # fmt: skip


def _get_span(feature: Feature) -> tuple[Piece, ...]:
    """Return one piece from the start of `feature` to its end or, if it is trans-spliced, its own pieces."""
    pieces = feature.pieces
    if len(pieces) == 1 or len({piece.strand for piece in pieces}) > 1 or feature.get("trans_splicing"):
        return pieces
    return (Piece(feature.start, feature.end, feature.strand),)


@dataclass(eq=False, slots=True)
class Node:
    feature: Feature
    rank: int  # See `hierarchy.get_rank`.
    is_implied: bool = False  # Whether the export added it, as the gene or mRNA of a new CDS.
    id: str = ""
    parents: list[Node] = field(default_factory=list)
    children: list[Node] = field(default_factory=list)
    unresolved_parents: tuple[str, ...] = ()  # `Parent` values that got no link.

    def get_children(self, kind: str) -> list[Feature]:
        return [child.feature for child in self.children if child.feature.kind == kind]


def unwrap_children(nodes: Iterable[Node], length: int) -> None:
    """Add `length` to each child that lies after the origin that its parent crosses, so that the parent contains it."""
    for parent in sorted((node for node in nodes if node.children), key=lambda node: node.rank):
        for child in parent.children:
            if child.feature.start < parent.feature.start and child.feature.end + length <= parent.feature.end:
                pieces = tuple(Piece(a + length, b + length, strand) for a, b, strand in child.feature.pieces)
                child.feature = replace(child.feature, pieces=pieces)


class IdAllocator:
    def __init__(self) -> None:
        self._used_ids: set[str] = set()
        self._collision_counts: Counter[str] = Counter()

    def allocate_id(self, base_id: str) -> str:
        """Reserve and return `base_id`, with a numeric suffix if it is already in use."""
        unique_id = base_id
        while unique_id in self._used_ids:
            self._collision_counts[base_id] += 1
            unique_id = f"{base_id}-{self._collision_counts[base_id] + 1}"
        self._used_ids.add(unique_id)
        return unique_id


def link_sequences(
    genome: Genome, features: Iterable[Feature], links_operons: bool = False
) -> Iterator[tuple[str, list[Node]]]:
    """Yield the name of each sequence and its linked nodes, which have no `id` yet.

    With `links_operons`, a transcript may have several CDS that GFF3 could not tell apart.
    The stored `id` and `parent` are not used: `features` may mix annotations, predictions and edits.
    """
    for batch in _batch_sequences(genome, features):
        _link_nodes([sort_nodes(nodes) for _, nodes in batch], links_operons)
        yield from batch


class NodeIdAllocator(IdAllocator):
    """Gives IDs to the nodes of one sequence at a time. They are unique over all sequences."""

    def assign_ids(self, nodes: list[Node]) -> None:
        for node in nodes:
            if explicit_id := node.feature.get("ID").strip():
                node.id = self.allocate_id(explicit_id)
        for node in sort_nodes([node for node in nodes if not node.id]):
            kind = node.feature.kind
            if node.rank < PART or kind in ("CDS", "exon") or len(node.feature.pieces) > 1:
                name = _get_tag(node.feature) or str(len(self._used_ids) + 1)
                node.id = self.allocate_id(get_id_prefix(kind) + name)


def sort_nodes(nodes: list[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: (node.feature.start, node.rank))


def _get_tag(feature: Feature) -> str:
    return feature.get("locus_tag") or feature.get("gene")


def _batch_sequences(genome: Genome, features: Iterable[Feature]) -> Iterator[list[tuple[str, list[Node]]]]:
    batch, feature_count = [], 0
    for seqid, group in group_by_sequence(features):
        batch.append((seqid, _make_nodes(group, genome[seqid])))
        if (feature_count := feature_count + len(group)) >= _BATCH_FEATURES:
            yield batch
            batch, feature_count = [], 0
    if batch:
        yield batch


def _make_nodes(features: list[Feature], sequence: Sequence) -> list[Node]:
    """Insert a gene before each new CDS that lacks one, and also an mRNA if it is a eukaryote's."""
    gene_tags = {feature.get("locus_tag") for feature in features if get_rank(feature.kind) == GENE}
    mrna_tags = {feature.get("locus_tag") for feature in features if feature.kind == "mRNA"}
    nodes = []
    for feature in features:
        if is_new_gene(feature) and (tag := feature.get("locus_tag")) not in gene_tags:
            joins_ends = get_junction_repeat_length(feature, sequence) and not sequence.circular
            nodes.append(Node(make_parent("gene", feature, feature.pieces if joins_ends else ()), GENE, True))
            if tag not in mrna_tags and is_nuclear(sequence, get_feature_code(feature, sequence).number):
                nodes.append(Node(make_parent("mRNA", feature, feature.pieces), TRANSCRIPT, True))
        nodes.append(Node(feature, get_rank(feature.kind)))
    return nodes


def _link_nodes(sequences: list[list[Node]], links_operons: bool) -> None:
    """Fill in the parents and children of the nodes of each sequence, which are sorted by start and rank."""
    nodes = list(chain.from_iterable(sequences))
    references, ids, tags = [], [0] * len(nodes), []
    for row, node in enumerate(nodes):
        if not row % 256:
            checkpoint()
        for key, value in node.feature.qualifiers:
            if key == "Parent":
                references.append((row, value))
            elif key == "ID":
                ids[row] = ids[row] or hash(value.strip())  # The hash of an empty string is 0.
        tags.append(hash(_get_tag(node.feature)))
    children = np.array([row for row, _ in references], np.int64)
    parent_ids = np.array([hash(name) for _, name in references], np.int64)
    id_parents, tag_parents = infer_export_links(
        _to_locations(sequences), np.array(ids), np.array(tags), children=children, parent_ids=parent_ids
    )
    links = [(row, parent, name) for (row, name), parent in zip(references, id_parents.tolist(), strict=True)]
    links += [(row, parent, "") for row, parent in enumerate(tag_parents.tolist()) if parent >= 0]
    first_cds: dict[Node, Feature] = {}  # The first unspliced CDS of each parent.
    for row, parent_row, name in sorted(dict.fromkeys(links), key=itemgetter(0)):
        node, parent = nodes[row], nodes[parent_row]
        feature, is_unspliced_cds = node.feature, node.feature.kind == "CDS" and len(node.feature.pieces) == 1
        sibling = first_cds.setdefault(parent, feature) if is_unspliced_cds and parent_row >= 0 else feature
        # Two CDS rows under one parent would read as the pieces of one, unless they name different proteins.
        is_ambiguous = sibling is not feature and not _are_distinct_proteins(sibling, feature)
        if parent_row < 0 or (is_ambiguous and not (links_operons and is_transcript(parent.feature.kind))):
            node.unresolved_parents += (name,)
        else:
            node.parents.append(parent)
            parent.children.append(node)


def _are_distinct_proteins(cds: Feature, other: Feature) -> bool:
    return any(cds.get(key) and other.get(key) and cds.get(key) != other.get(key) for key in PROTEIN_KEYS)


def _to_locations(sequences: list[list[Node]]) -> Features:
    """Return the kinds and pieces of the nodes as columns, with the sequences numbered in order."""
    features = [node.feature for nodes in sequences for node in nodes]
    pieces = [piece for feature in features for piece in feature.pieces]
    start, end, strand = np.fromiter(chain.from_iterable(pieces), np.int64).reshape(-1, 3).T
    seqids = CategoricalColumn.from_strings(map(str, range(len(sequences))))
    seqids = seqids.take(np.repeat(seqids.index, [len(nodes) for nodes in sequences]))
    kinds = CategoricalColumn.from_strings([feature.kind for feature in features])
    counts = np.array([len(feature.pieces) for feature in features])
    return Features.from_arrays(seqids, kinds, start, end, strand, piece_count=counts)
