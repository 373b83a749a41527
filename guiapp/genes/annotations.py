"""The annotated features that gene finding reads: CDS to train on, and regions to mask."""

from collections.abc import Hashable
from pathlib import Path

from guiapp.analysis.analysis import get_file_version
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.runtime.errors import InputError
lazy from guiapp.formats.loading import placement
lazy from guiapp.formats.loading.load import read_features
lazy from guiapp.genome.seqid_matcher import SeqidMatcher


def select_annotated(genome: Genome, *kinds: str) -> Features:
    return Features.concatenate([source.features.select_kind(*kinds) for source in genome.annotations])


def get_annotation_versions(genome: Genome) -> Hashable:
    return tuple(annotation.version for annotation in genome.annotations)


def get_masked_regions(genome: Genome, mask_rna: bool, path: str) -> Features | None:
    """Return the annotated RNA genes if `mask_rna` is set, and the regions in the file `path` if that is."""

    def collect_regions() -> Features:
        parts = [select_annotated(genome, "rRNA", "tRNA", "tmRNA")] if mask_rna else []
        return Features.concatenate([*parts, _read_regions(genome, path)] if path else parts)

    key = "masked regions", path and get_file_version(path), mask_rna and get_annotation_versions(genome)
    return genome.cache.get(key, collect_regions) if mask_rna or path else None


def _read_regions(genome: Genome, path: str) -> Features:
    regions = read_features(Path(path).expanduser())
    names = SeqidMatcher(genome.sequences, {}).match(regions.seqid.names)
    if regions and not names:
        raise InputError(
            f"The regions in {path} lie on {regions.seqid[0]}, which is not a sequence of {genome.name}. "
            f"Use its own names, such as {genome.first.name}."
        )
    regions = placement.rename_seqids(regions, names)
    lengths = placement.lookup_by_seqid(regions, {name: genome[name].length for name in names.values()})
    return placement.drop_landmarks(regions, lengths)
