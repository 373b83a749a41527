"""Assigns each RNA and CDS to a gene, which is added if there is none."""

from collections.abc import Container

from guiapp.formats.export_hierarchy import Node, make_parent, sort_nodes
from guiapp.genome.feature import Feature
from guiapp.genome.hierarchy import GENE

_PRODUCT_KEYS = frozenset({"CDS", "mRNA", "misc_RNA", "ncRNA", "precursor_RNA", "rRNA", "tmRNA", "tRNA"})
_ANCESTOR_KEYS = _PRODUCT_KEYS | {"gene", "prim_transcript"}


def group_products(
    nodes: list[Node], inserted: dict[Node, list[Node]], frozen: Container[Node]
) -> list[tuple[Node, list[Node]]]:
    """Return each gene with its RNAs and CDS, by position. A missing gene goes to `inserted`, before its product."""
    groups: dict[Node, list[Node]] = {node: [] for node in nodes if node.feature.kind == "gene"}
    roots = {node: _find_root(node) for node in sort_nodes([n for n in nodes if n.feature.kind in _PRODUCT_KEYS])}
    has_unlinked = not all(map(groups.__contains__, roots.values()))
    genes_by_key = {key: gene for gene in groups for key in _list_gene_keys(gene.feature)} if has_unlinked else {}
    genes_by_root: dict[Node, Node] = {}
    for node, root in roots.items():
        gene = root if root in groups else genes_by_root.get(root)
        if not gene:
            keys = _list_gene_keys(root.feature)
            candidates = (genes_by_key[key] for key in keys if key in genes_by_key)
            gene = next((other for other in candidates if _overlaps(other.feature, root.feature)), None)
            if not gene and node in frozen:
                continue
            if not gene:
                gene = Node(make_parent("gene", root.feature), GENE)
                inserted[root].append(gene)
                groups[gene] = []
                genes_by_key |= dict.fromkeys(keys, gene)
            genes_by_root[root] = gene
        groups[gene].append(node)
    return sorted(groups.items(), key=lambda group: group[0].feature.start)


def _find_root(product: Node) -> Node:
    """Return the gene of `product`, or else its highest ancestor that is a product."""
    root = node = product
    while root.feature.kind != "gene" and (parents := [p for p in node.parents if p.feature.kind in _ANCESTOR_KEYS]):
        node = parents[0]
        # This attribute selects among the genes of a polycistronic transcript.
        if len(parents) > 1 and (gene_id := product.feature.get("Derives_from")):
            node = next((parent for parent in parents if parent.feature.get("ID") == gene_id), node)
        root = root if node.feature.kind == "prim_transcript" else node
    return root


def _list_gene_keys(feature: Feature) -> list[object]:
    """Return the values by which unlinked rows belong to one gene."""
    return [(key, value) for key in ("locus_tag", "gene_id") if (value := feature.get(key))] or [feature.pieces]


def _overlaps(feature: Feature, other: Feature) -> bool:
    return feature.strand == other.strand and feature.start < other.end and other.start < feature.end
