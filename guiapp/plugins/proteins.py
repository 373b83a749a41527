"""The `proteins` parameter, which the analyses that use homology share."""

from guiapp.analysis.analysis import get_file_version
from guiapp.analysis.parameter import Parameter, Settings, split_paths, to_absolute_paths
from guiapp.runtime.compiler import compiler
from guiapp.runtime.lru_cache import LruCache
lazy from guiapp.evidence.known_proteins import KnownProteins
lazy from guiapp.evidence.protein_files import read_protein_files
lazy from guiapp.runtime.worker_process import run_in_subprocess

PROTEINS = Parameter(
    "proteins", "",
    "Known proteins that name and support genes: a protein FASTA file, or a relative's GenBank or EMBL file.",
    label="Known proteins", live=False, is_file=True, repeats=True, per_genome=True,
)  # fmt: skip

# Not `genome.cache`: hits do not depend on the genome, so a batch or a rotated sequence reuses them.
_protein_sets = LruCache(capacity=100_000_000)


def get_known_proteins(settings: Settings) -> KnownProteins | None:
    """Return the proteins of the files that `settings` name, if any. The first call reads them."""
    paths = to_absolute_paths(split_paths(settings.get(PROTEINS.name, "")))
    if not paths:
        return None

    def read_proteins() -> KnownProteins:
        has_window = compiler.enabled  # Parsing would hold the GIL that it needs.
        return KnownProteins(run_in_subprocess(read_protein_files, paths) if has_window else read_protein_files(paths))

    return _protein_sets.get(tuple(map(get_file_version, paths)), read_proteins)
