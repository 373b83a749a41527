"""Stores a genome that has no file, such as one from a script, as text inside its project."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from guiapp.formats.export import write_features, write_genome
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.project.inputs import InputFile, Inputs
from guiapp.project.reorientation import reorient_project
from guiapp.project.snapshot import resolve_project
from guiapp.project.storage.project_file import Document
from guiapp.project.trimmed_genome import trim_genome
from guiapp.runtime.errors import InputError

_MAX_BASES = 50_000_000


def inline_genome(genome: Genome, document: Document) -> Document:
    """Return `document` with the sequences as FASTA text and each edited annotation as GFF3. Signals are omitted."""
    if document.inputs.is_serialisable:
        return document
    if genome.length > _MAX_BASES:
        raise InputError(
            f"This genome has no file, and a project holds up to {_MAX_BASES:,} bases. Export it and open that."
        )
    genome = trim_genome(genome, document.project.trimmed_repeats)  # The text has no repeat left to trim.
    project = replace(document.project, trimmed_repeats={})
    with TemporaryDirectory() as directory:
        path = Path(directory, "text")
        write_genome(path, genome, Features.from_features(), format="fna")
        sources = [InputFile(f"{genome.name}.fna", text=path.read_text("utf-8"))]
        # The text is in the loaded orientation, because the project keeps its `orientations`.
        for annotation in resolve_project(genome, reorient_project(project, genome, {})).genome.annotations:
            write_features(path, genome, annotation.features, format="gff3")
            sources.append(InputFile(f"{annotation.name}.gff3", text=path.read_text("utf-8")))
    inlined_ids = {track.id for track in project.annotation_tracks}
    edits = tuple(edit for edit in project.edits if edit.track_id not in inlined_ids)
    circular = {name: True for name, sequence in genome.sequences.items() if sequence.circular}
    project = replace(project, circular={**circular, **project.circular}, edits=edits)
    return Document(Inputs(tuple(sources)), project, document.view)
