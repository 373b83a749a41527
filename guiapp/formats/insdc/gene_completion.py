"""Completes genes as NCBI's genome rules require: a gene with a locus tag for each product, an mRNA for each
eukaryotic CDS, identifiers that pair them, and partial ends that agree."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace

from guiapp.formats.export_hierarchy import IdAllocator, Node, make_parent
from guiapp.formats.insdc.enclosure import enclose_children
from guiapp.formats.insdc.gene_groups import group_products
from guiapp.formats.insdc.qualifiers import find_value_error
from guiapp.formats.io.text import to_single_token
from guiapp.genome.declarations import is_nuclear
from guiapp.genome.feature import TRANSCRIPT_PARTS, Feature
from guiapp.genome.hierarchy import TRANSCRIPT
from guiapp.genome.isoform_names import get_isoform_suffix
from guiapp.genome.protein import get_feature_code
from guiapp.genome.sequence import Sequence
from guiapp.runtime.jobs import checkpoint

_IMPLIED_KINDS = frozenset({*TRANSCRIPT_PARTS, "transcription_start_site", "transcription_end_site", "tss", "tts"})
_ID_PREFIX = re.compile(r"^(?:gene|transcript|rna|cds)[:-]")
_NON_ID_CHARACTER = re.compile(r"[^\w.:*#-]", re.ASCII)


@dataclass
class GeneCompleter:
    """Completes one sequence at a time. Tags and identifiers are unique over all of them."""

    free_tags: Iterator[str]
    is_submission: bool  # Whether the identifiers must be of NCBI's form, and a prokaryote must have no mRNA.
    prefix: str = ""  # The locus tag prefix that the user stated.
    _database: str = ""  # In `gnl|database|identifier`: `prefix`, or else that of the first locus tag.
    _identifiers: IdAllocator = field(default_factory=IdAllocator)
    _new_tags: dict[str, str] = field(default_factory=dict)  # By the invalid tag that each replaces.

    def complete_genes(self, nodes: list[Node], sequence: Sequence, frozen: Container[Node]) -> list[Node]:
        """Return `nodes` with the added genes and mRNAs. Their kinds are feature keys. `frozen` ones do not change."""
        inserted: dict[Node, list[Node]] = defaultdict(list)
        dropped: set[Node] = set()
        has_transcripts = any(node.feature.kind == "mRNA" for node in nodes)
        for gene, products in group_products(nodes, inserted, frozen):
            checkpoint()
            originals = {node: node.feature for node in (gene, *products) if node in frozen}
            self._name_gene(gene, products, keeps_tag=bool(originals))
            paired: set[Node] = set()
            for cds in [node for node in products if node.feature.kind == "CDS" and node not in frozen]:
                is_eukaryotic, mrna = _is_eukaryotic(cds.feature, sequence, has_transcripts), _find_mrna(cds)
                if mrna and self.is_submission and not is_eukaryotic and _is_replaceable(mrna, cds, sequence):
                    cds.feature = _add_qualifiers(cds.feature, mrna.feature.qualifiers)
                    if mrna.feature.pieces == cds.feature.pieces:
                        dropped.add(mrna)
                    mrna.feature = replace(mrna.feature, kind="prim_transcript")
                    mrna = None
                elif mrna in paired or (is_eukaryotic and not mrna and not cds.feature.is_pseudo):
                    mrna = Node(make_parent("mRNA", cds.feature, (mrna or cds).feature.pieces), TRANSCRIPT)
                    inserted[cds].append(mrna)
                    products.append(mrna)
                if not cds.feature.is_pseudo:
                    self._name_protein(cds, mrna, gene)
                if mrna:
                    paired.add(mrna)
                    mrna.feature = enclose_children(mrna.feature, [cds.feature], requires_utr=bool(mrna.feature.source))
            gene.feature = enclose_children(gene.feature, [node.feature for node in products if node not in dropped])
            for node, feature in originals.items():
                node.feature = feature
        for node in nodes if self._new_tags else ():  # Other features refer to their gene by its tag.
            if node not in frozen and (tag := self._new_tags.get(node.feature.get("locus_tag"))):
                node.feature = _set_qualifiers(node.feature, {"locus_tag": tag})
        return [member for node in nodes for member in (*inserted.get(node, ()), node) if member not in dropped]

    def _name_gene(self, gene: Node, products: list[Node], keeps_tag: bool) -> None:
        """Give the gene and its products one locus tag, symbol and pseudogene mark."""
        members = gene, *products
        tag = _get_first_value(members, "locus_tag") or next(self.free_tags)
        symbol = _get_first_value(members, "gene", "gene_name") or _get_name(gene.feature)
        if not (keeps_tag or self._is_valid_tag(tag)):
            gene.feature = _add_qualifiers(gene.feature, [("old_locus_tag", to_single_token(tag))])
            if tag not in self._new_tags:
                self._new_tags[tag] = next(self.free_tags)
            tag = self._new_tags[tag]
            for node in members:
                node.feature = _set_qualifiers(node.feature, {"locus_tag": tag})
        self._database = self._database or self.prefix or _NON_ID_CHARACTER.sub("_", tag.partition("_")[0])
        is_pseudo, names = _is_pseudogene(gene, products), (("gene", symbol), ("locus_tag", tag))
        for node in members:
            pairs = (*names, ("pseudo", "true")) if is_pseudo and not node.feature.is_pseudo else names
            node.feature = _add_qualifiers(node.feature, pairs, is_first=True)

    def _is_valid_tag(self, tag: str) -> bool:
        """NCBI also requires a prefix. Only the submitter knows the registered one, so none is made up."""
        return not find_value_error("locus_tag", tag) and ("_" in tag or not (self.is_submission and self.prefix))

    def _name_protein(self, cds: Node, mrna: Node | None, gene: Node) -> None:
        """Give the CDS and its mRNA a product and their identifiers. In a submission, each has both identifiers."""
        # NCBI rejects a hypothetical protein whose gene has a symbol.
        default = f"protein {symbol}" if (symbol := cds.feature.get("gene")) else "hypothetical protein"
        product = _get_first_value((cds, mrna, gene) if mrna else (cds, gene), "product") or default
        name = cds.feature.get("locus_tag") + get_isoform_suffix(cds.feature)
        protein_id = self._format_identifier(cds.feature.get("protein_id"), name)
        cds_ids = {"protein_id": protein_id}
        if mrna:
            default_id = "mrna." + protein_id.rpartition("|")[2]
            mrna_ids = {"transcript_id": self._format_identifier(mrna.feature.get("transcript_id"), default_id)}
            if self.is_submission:
                cds_ids, mrna_ids = cds_ids | mrna_ids, mrna_ids | cds_ids
            _move_enzyme_numbers(mrna, cds)
            mrna.feature = _set_identifiers(mrna.feature, product, mrna_ids)
        cds.feature = _set_identifiers(cds.feature, product, cds_ids)

    def _format_identifier(self, stated: str, default: str) -> str:
        if "|" in stated or (stated and not self.is_submission):
            return stated
        return f"gnl|{self._database}|{self._identifiers.allocate_id(_NON_ID_CHARACTER.sub('_', stated or default))}"


def is_implied_part(node: Node) -> bool:
    """Whether `node` is an exon, UTR or codon row that only repeats the location of its parent."""
    if node.feature.kind not in _IMPLIED_KINDS or not (node.parents and node.feature.get("Parent")):
        return False
    feature, parent = node.feature, node.parents[0].feature
    return all(not (note := feature.get(key)) or note == parent.get(key) for key in ("note", "Note"))


def _find_mrna(cds: Node) -> Node | None:
    for parent in cds.parents:
        if parent.feature.kind == "mRNA":
            return parent
    return None


def _is_pseudogene(gene: Node, products: list[Node]) -> bool:
    """Whether the gene is marked, or all its CDS are or, if it has none, all its RNAs."""
    coding = [node for node in products if node.feature.kind == "CDS"] or products
    return gene.feature.is_pseudo or {node.feature.is_pseudo for node in coding} == {True}


def _is_eukaryotic(cds: Feature, sequence: Sequence, has_transcripts: bool) -> bool:
    """Flat files of viruses state code 1 too, so a row without a `source` also needs introns or mRNAs."""
    is_plausible = has_transcripts or bool(cds.source) or len(cds.pieces) > 1
    return is_plausible and is_nuclear(sequence, get_feature_code(cds, sequence).number)


def _is_replaceable(mrna: Node, cds: Node, sequence: Sequence) -> bool:
    """Whether `mrna` only repeats its CDS, or is a prokaryote's. NCBI allows the latter only as a prim_transcript."""
    is_prokaryotic = get_feature_code(cds.feature, sequence).number != 1 and len(mrna.feature.pieces) == 1
    return is_prokaryotic or mrna.feature.pieces == cds.feature.pieces


def _move_enzyme_numbers(mrna: Node, cds: Node) -> None:
    """Eukaryotic pipelines state `EC_number` on the mRNA, where INSDC does not allow it."""
    if numbers := tuple([pair for pair in mrna.feature.qualifiers if pair[0] == "EC_number"]):
        mrna.feature = mrna.feature.with_qualifiers(q for q in mrna.feature.qualifiers if q not in numbers)
        cds.feature = cds.feature.with_qualifiers(cds.feature.qualifiers + numbers)


def _get_name(gene: Feature) -> str:
    """Return the `Name` of a gene if it is a symbol, and not just an identifier."""
    if gene.get("locus_tag") or not (name := gene.get("Name")):
        return ""
    return "" if name in (_ID_PREFIX.sub("", gene.get(key)) for key in ("ID", "gene_id")) else name


def _get_first_value(nodes: Iterable[Node], *names: str) -> str:
    for node in nodes:
        for name in names:
            if value := node.feature.get(name):
                return value
    return ""


def _add_qualifiers(feature: Feature, pairs: Iterable[tuple[str, str]], is_first: bool = False) -> Feature:
    """Add those of `pairs` that have a value and a name that `feature` lacks."""
    names = dict(feature.qualifiers)
    if not (added := tuple([pair for pair in pairs if pair[1] and pair[0] not in names])):
        return feature
    return feature.with_qualifiers(added + feature.qualifiers if is_first else feature.qualifiers + added)


def _set_identifiers(feature: Feature, default_product: str, identifiers: dict[str, str]) -> Feature:
    has_product = "product" in dict(feature.qualifiers)
    return _set_qualifiers(feature, identifiers if has_product else {"product": default_product, **identifiers})


def _set_qualifiers(feature: Feature, values: dict[str, str]) -> Feature:
    return feature.with_qualifiers([pair for pair in feature.qualifiers if pair[0] not in values] + [*values.items()])
