"""Resolves a text query to loci."""

import numpy as np

from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, find_sequence, get_feature_locus, parse_coordinates
from guiapp.genome.search.hits import Hits
from guiapp.genome.search.motif import find_motif, parse_motif
from guiapp.genome.search.names import find_names, get_gene_extent
from guiapp.genome.search.peptide import (
    PEPTIDE_PREFIX,
    find_in_six_frames,
    list_peptide_hits,
    parse_peptide,
    parse_prefixed_peptide,
)
from guiapp.runtime.errors import InputError

LocusLike = Locus | str | None  # A locus argument of the API. Text has the syntax of the window's locus box.

_MAX_CANDIDATES = 200  # Hits that are unpacked to choose the best.
_MIN_IMPLICIT_RESIDUES = 4
_MIN_SPECIFIC_RESIDUES = 8  # A shorter word, such as the name of an absent gene, matches some frame by chance.


def find_sites(text: str, genome: Genome, names: list[Hits]) -> list[Hits]:
    sites = find_motif(genome, motif) if (motif := infer_motif(text, names)) else None
    return [Hits("", sites, np.arange(len(sites)))] if sites else []


def rank_hits(text: str, names: list[Hits], sites: list[Hits]) -> list[Hits]:
    """Order exact names, motif sites, then partial names. For plain DNA, sites lead: GATC before gatC."""
    exact, partial = ([hits for hits in names if hits.exact == flag] for flag in (True, False))
    return [*sites, *exact, *partial] if _is_plain_dna(text) else [*exact, *sites, *partial]


def find_locus(text: str, genome: Genome, current_seqid: str | None = None) -> Locus:
    """Resolve coordinates (on `current_seqid` unless they name a sequence), a name, a motif or a peptide."""
    text = text.strip()
    try:
        if locus := parse_coordinates(text, genome, current_seqid):
            return locus
    except InputError:
        # A name may look like coordinates, as GeneID:944742 does.
        if ":" not in text or not any(hits.exact for hits in _search_annotations(text, genome)):
            raise
    if locus := find_sequence_locus(text, genome):
        return locus
    tracks = _get_annotation_tracks(genome)
    names = find_names(text, tracks) if text else []
    is_named = bool(names) and names[0].exact
    if (motif := infer_motif(text, names)) and (not is_named or _is_plain_dna(text)):
        for site in find_motif(genome, motif, 1):
            return get_feature_locus(site)
    if names:
        return _find_best_gene(text, names[0])
    if peptide := infer_peptide(text, names, _MIN_SPECIFIC_RESIDUES):
        for hits in list_peptide_hits(genome, peptide, tracks, find_in_six_frames(genome, peptide, 1)):
            return get_feature_locus(hits.features[int(hits.rows[0])])
    raise InputError(
        f"Nothing matches {text!r}. Give a sequence, a range such as 1,000-5,000, a gene, a motif or "
        f"{PEPTIDE_PREFIX}MKV."
    )


def find_sequence_locus(text: str, genome: Genome) -> Locus | None:
    """Return the whole sequence that `text` denotes, as X does chrX, unless a gene has exactly that name."""
    if not (sequence := find_sequence(text, genome)):
        return None
    for hits in _search_annotations(text, genome):
        if hits.exact and any(feature.label == text for feature in hits.features.take(hits.rows[:_MAX_CANDIDATES])):
            return None
    return Locus.from_sequence(sequence)


def resolve_locus(locus: LocusLike, genome: Genome) -> Locus | None:
    return find_locus(locus, genome) if isinstance(locus, str) else locus


def infer_motif(text: str, names: list[Hits]) -> str:
    """Return the motif that `text` denotes, or "". Gene names such as HBB and KRAS are valid IUPAC too."""
    is_name = any(hits.exact for hits in names) and not _is_plain_dna(text.upper())
    return "" if is_name else parse_motif(text)


def infer_peptide(text: str, names: list[Hits], min_length: int = _MIN_IMPLICIT_RESIDUES) -> str:
    """Return the peptide that `text` denotes, or "". Without the prefix, an exact name or a motif takes priority."""
    if peptide := parse_prefixed_peptide(text):
        return peptide
    if any(hits.exact for hits in names) or parse_motif(text) or not text.upper().strip("N "):
        return ""
    is_unknown_word = not names and text.isalpha() and len(text) >= _MIN_SPECIFIC_RESIDUES
    peptide = parse_peptide(text) if text.isupper() or is_unknown_word else ""
    return peptide if len(peptide) >= min_length else ""


def _find_best_gene(text: str, hits: Hits) -> Locus:
    candidates = list(hits.features.take(hits.rows[:_MAX_CANDIDATES]))
    best, *others = [feature for feature in candidates if feature.label.lower() == text.lower()] or candidates
    extent = get_gene_extent(hits, best)
    others = [other for other in others if other.seqid != best.seqid or other.start >= extent.end]
    if others and not hits.exact:
        examples = ", ".join(dict.fromkeys(feature.label[:40] for feature in [best, *others[:3]]))
        raise InputError(f"{text!r} is part of several names or products, as in {examples}. Give a whole one.")
    return extent


def _get_annotation_tracks(genome: Genome) -> dict[str, Features]:
    return {annotation.name: annotation.features for annotation in genome.annotations}


def _search_annotations(text: str, genome: Genome) -> list[Hits]:
    return find_names(text, _get_annotation_tracks(genome))


def _is_plain_dna(text: str) -> bool:
    return set(text) <= set("ACGT ")
