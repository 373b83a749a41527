"""Loads a genome from anything that a script has."""

from collections.abc import Mapping
from dataclasses import replace

from guiapp.api.log import log_load_warnings
from guiapp.api.sources import Source, flatten_sources
from guiapp.genome.genome import Genome
from guiapp.project.inputs import InputFile, Inputs
from guiapp.project.storage.project_format import is_project
lazy from guiapp.api.project_state import build_project_genome
lazy from guiapp.project.loading import open_sources


def load(
    *sources: Source, circular: bool = False, names: Mapping[str, str] | None = None, stand_ins: bool = False
) -> Genome:
    """Read paths, pasted sequence, Biopython records or a project into one genome. Formats are detected from content.

    A source may be a list or an iterator, such as `SeqIO.parse(...)`. Beside a `Genome` or its files, features,
    curves and data frames become tracks. The keys of a dict name tracks or sequences. A project has its edits applied.
    Warnings, such as of rows that were left out, are logged and kept in `report.warnings`.

    `circular` makes every sequence circular. `names` maps an annotation's sequence names to loaded sequences,
    where they do not match automatically. With `stand_ins`, if no source contains a sequence, placeholder
    sequences without bases are created, so that the files can be converted.
    """

    def load_inputs(inputs: Inputs) -> Genome:
        return replace(inputs, names={**inputs.names, **(names or {})}).load(stand_ins)

    items = flatten_sources(sources)
    if any(map(is_project, items)):
        opened = open_sources(items, circular, load_inputs)
        genome = build_project_genome(opened.snapshot, opened.warnings)
    else:
        if circular and items and isinstance(base := items[0], Genome):
            items[0] = base.with_topology(dict.fromkeys(base.sequences, True))
        genome = load_inputs(Inputs(tuple(map(InputFile.from_loadable, items)), circular=circular))
    log_load_warnings(genome.report.warnings, items)
    return genome
