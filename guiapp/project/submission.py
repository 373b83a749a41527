"""The two files of a submission to NCBI: a feature table and, beside it, the FASTA file that belongs to it."""

from collections.abc import Iterator
from pathlib import Path

from guiapp.formats.insdc.source_data import build_source, find_source_rows
from guiapp.genome.feature import Feature
from guiapp.project.editor import get_working_source
from guiapp.project.snapshot import Snapshot
from guiapp.project.source_qualifiers import list_source_candidates

_EXTENSIONS = ".tbl", ".fsa"  # table2asn pairs the files by their common stem.


def list_submission_paths(path: str | Path) -> list[Path]:
    """Return the paths of the table and the FASTA file. `path` is their stem, or either of them."""
    path = Path(path).expanduser()
    stem = path.with_suffix("") if path.suffix.lower() in _EXTENSIONS else path
    return [Path(f"{stem}{extension}") for extension in _EXTENSIONS]


def iter_submitted_sources(snapshot: Snapshot) -> Iterator[Feature]:
    """Yield the source feature, with the organism and the strain, that each sequence is submitted with."""
    rows = find_source_rows(snapshot.genome, [list_source_candidates(get_working_source(snapshot))])
    return (build_source(sequence, rows.get(name)) for name, sequence in snapshot.genome.sequences.items())
