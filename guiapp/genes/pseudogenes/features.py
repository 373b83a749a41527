"""Converts joined genes to CDS features that NCBI accepts."""

from dataclasses import replace

from guiapp.analysis.suggestions import SUGGESTION_PREFIX
from guiapp.evidence.gene_matcher import GeneMatcher
from guiapp.genes.pseudogenes.breaks import Break, build_pieces
from guiapp.genes.pseudogenes.finder import JoinedGene, get_cause
from guiapp.genes.pseudogenes.links import Link
from guiapp.genome.feature import FRAMESCOPE_SOURCE, Feature, Piece, Qualifiers
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.protein import format_transl_except
from guiapp.genome.sequence import Sequence

_HEPTAMER_LENGTH = 7
_AMINO_ACID_NAMES = {"Sec": "selenocysteine", "Pyl": "pyrrolysine", "OTHER": "an amino acid"}


def build_features(genome: Genome, genes: list[JoinedGene], matcher: GeneMatcher | None) -> Features:
    """A programmed frameshift is a join. Any other gene is one piece from its start to its last stop codon."""
    repaired = Features.from_features(build_repaired_gene(genome, gene) for gene in genes)
    named = matcher.name_genes(repaired) if matcher and genes else repaired
    return Features.from_features(_merge_fragments(feature) if feature.is_pseudo else feature for feature in named)


def build_repaired_gene(genome: Genome, gene: JoinedGene) -> Feature:
    """Return a CDS that translates to the whole protein. Unless its stops are recoded, it has a piece per fragment."""
    first, last, cause = gene[0].candidate, gene[-1].candidate, get_cause(gene)
    sequence, splits = genome[first.seqid], () if cause == "recoding" else gene
    starts = first.start, *(link.site + link.candidate.shift for link in splits)
    ends = *(link.site for link in splits), last.end
    pieces = build_pieces(zip(starts, ends, strict=True), first.strand, sequence)
    score = max(link.confidence for link in gene)
    cds = Feature(first.seqid, "CDS", pieces, first.phase, first.partial5, last.partial3, score, (), FRAMESCOPE_SOURCE)
    flags: Qualifiers = (("ribosomal_slippage" if cause == "slippage" else "pseudo", "true"),)
    if cause == "recoding":
        values = (format_transl_except(cds, link.site - first.start, link.amino_acid, sequence.length) for link in gene)
        flags = tuple(("transl_except", value) for value in values)
    return replace(cds, qualifiers=(*flags, ("note", _build_note(gene, sequence)), ("transl_table", str(first.code))))


def _build_note(gene: JoinedGene, sequence: Sequence) -> str:
    cause = get_cause(gene)
    if cause == "slippage":
        return f"{SUGGESTION_PREFIX}programmed {describe_slippery_site(gene[0].candidate, sequence)}"
    if cause == "recoding":
        noun, details = "recoded stop codon", [describe_recoding(link, sequence) for link in gene]
    else:
        noun, details = "pseudogene", [describe_break(link.candidate, sequence) for link in gene]
    return f"{SUGGESTION_PREFIX}{noun}: " * (not gene[0].is_confirmed) + "; ".join(details)


def _merge_fragments(gene: Feature) -> Feature:
    qualifiers = tuple(pair for pair in gene.qualifiers if pair[0] != "EC_number")  # It encodes no working enzyme.
    return replace(gene, pieces=(Piece(gene.start, gene.end, gene.strand),), qualifiers=qualifiers)


def format_position(position: int, strand: int, sequence: Sequence) -> str:
    """Return the 1-based coordinate of the base that follows a `Break` position."""
    return str(build_pieces([(position, position + 1)], strand, sequence)[0].end)


def describe_break(candidate: Break, sequence: Sequence) -> str:
    position = format_position(candidate.site, candidate.strand, sequence)
    if not candidate.shift:
        return f"internal stop at {position}"
    return f"frameshifted ({candidate.shift:+}) near {position}"


def describe_recoding(link: Link, sequence: Sequence) -> str:
    position = format_position(link.site, link.candidate.strand, sequence)
    verb = "is predicted to encode" if link.is_confirmed else "may encode"
    return f"{link.candidate.stop_codon} at {position} {verb} {_AMINO_ACID_NAMES.get(link.amino_acid, link.amino_acid)}"


def describe_slippery_site(candidate: Break, sequence: Sequence) -> str:
    """Return the shift and the site's position and bases, with spaces between the codons of the first frame."""
    assert candidate.slippery_site
    codon_offset = 1 if candidate.shift < 0 else 0
    start = candidate.slippery_site.position - (_HEPTAMER_LENGTH if candidate.shift < 0 else 3)
    bases = candidate.get_bases(sequence, start, start + _HEPTAMER_LENGTH)
    codons = bases[:codon_offset], *(bases[index : index + 3] for index in range(codon_offset, _HEPTAMER_LENGTH, 3))
    position = format_position(start, candidate.strand, sequence)
    return f"{candidate.shift:+} frameshift at {position} ({' '.join(filter(None, codons))})"
