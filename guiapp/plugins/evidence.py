"""The `evidence` parameter: files of aligned RNA and proteins that support gene structures."""

from pathlib import Path

from guiapp.analysis.analysis import get_file_version
from guiapp.analysis.parameter import Parameter, Settings, split_paths, to_absolute_paths
from guiapp.genome.genome import Genome
from guiapp.runtime.compiler import compiler
from guiapp.runtime.input_guard import register_input
from guiapp.runtime.lru_cache import LruCache
lazy from guiapp.evidence.file_evidence import FileEvidence
lazy from guiapp.evidence.gene_evidence import GeneEvidence, match_evidence_file
lazy from guiapp.formats.evidence.reader import open_evidence_file

EVIDENCE = Parameter(
    "evidence", "",
    "Aligned RNA or proteins that support a eukaryote's genes: BAM, CRAM, junction BED, SJ.out.tab, AUGUSTUS hints, "
    "miniprot GFF3, PSL, transcript GTF or coverage.",
    live=False, is_file=True, repeats=True, per_genome=True,
)  # fmt: skip

# Not `genome.cache`: a rotated or reversed sequence reuses the parsed files.
_files = LruCache(capacity=200_000_000)


def list_evidence_paths(settings: Settings) -> list[str]:
    """Return the distinct files that `settings` name, as absolute paths."""
    return list(dict.fromkeys(to_absolute_paths(split_paths(settings.get(EVIDENCE.name, "")))))


def get_gene_evidence(genome: Genome, settings: Settings) -> GeneEvidence | None:
    """Return the evidence of the files that `settings` name, if any. The first call reads or opens them."""
    if not (paths := list_evidence_paths(settings)):
        return None
    version = tuple(map(get_file_version, paths))

    def build_evidence() -> GeneEvidence:
        return GeneEvidence(genome.sequences, tuple(_get_file_evidence(genome, path) for path in paths), version)

    for path in paths:
        register_input(path)
    return genome.cache.get(("evidence", version), build_evidence)


def _get_file_evidence(genome: Genome, path: str) -> FileEvidence:
    version = get_file_version(path)

    def match_file() -> FileEvidence:
        has_window = compiler.enabled  # Parsing would hold the GIL that it needs.
        file = _files.get(version, lambda: open_evidence_file(Path(path), use_subprocess=has_window))
        return match_evidence_file(genome, Path(path), file)

    return genome.cache.get(("evidence file", version), match_file)
