"""Compiles the kernels ahead of their first use, by running every analysis on the bundled example.

Running the features, instead of listing their kernels' signatures, also covers new analyses and those of plugins.
"""

import compileall
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import as_completed
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.gene_analysis import GeneAnalysis
from guiapp.analysis.parameter import Parameter, Settings
from guiapp.analysis.phased_measure import PhasedMeasure
from guiapp.analysis.results import Result
from guiapp.api.analyses import example, export
from guiapp.api.loading import load
from guiapp.genome.locus import Locus
from guiapp.plugins.proteins import PROTEINS
from guiapp.plugins.registry import get_registry
from guiapp.project.project import Project
from guiapp.project.snapshot import resolve_project
from guiapp.project.track_sources import CurveSource
from guiapp.runtime.errors import InputError, describe_error
from guiapp.runtime.files import PACKAGE_DIRECTORY, example_path
from guiapp.runtime.jobs import get_thread_count, report_progress, using_threads
from guiapp.runtime.process_pool import WorkerProcessPool
lazy from guiapp.coding.counts import compute_count_tables
lazy from guiapp.evidence.read_packing import pack_alignments
lazy from guiapp.formats.evidence.cigar import parse_cigars
lazy from guiapp.inspection.inspection import Inspection

_LOCUS_LENGTH = 30_000
_MAX_VARIED_CHOICES = 8  # Longer lists, such as that of the genetic codes, select data and not kernels.
_SPECIAL_VALUES = {"q": (1, 100)}  # Numbers that have kernels of their own.
_COMBINED_VARIANTS = {"regions": {"method": "hmm", "decoding": "viterbi"}}  # One choice applies only with the other.

_get_example = cache(example)  # The workloads of one process share its trained models.


def compile_kernels() -> list[str]:
    """Fill the kernel cache in one process for each thread, and write the package's bytecode if that is permitted.

    Return a message for each workload that failed. The kernels that it did not reach compile on first use.
    """
    compileall.compile_dir(PACKAGE_DIRECTORY, quiet=2)
    with WorkerProcessPool(get_thread_count()) as pool:
        futures = [pool.submit(_run_workload, workload) for workload in list_workloads()]
        for index, _ in enumerate(as_completed(futures)):
            report_progress("Compiling for this computer", index / len(futures))
    errors = (future.exception() for future in futures)
    return [describe_error(error) for error in errors if isinstance(error, Exception)]


def list_workloads() -> list[Callable[[], None]]:
    """The gene finders come first, because they take longest."""
    analyses = sorted(get_registry().analyses.values(), key=lambda analysis: not isinstance(analysis, GeneAnalysis))
    analysis_workloads = (partial(_run_analysis, *variant) for variant in _iter_variants(analyses))
    return [*analysis_workloads, _run_inspector, _sample_windows, _export_curve, _read_table, _lay_out_reads]


def _iter_variants(analyses: Iterable[Analysis[Result]]) -> Iterator[tuple[str, Settings]]:
    """Yield each analysis with its defaults, and each other choice of a parameter in the first that has it."""
    varied = set[Parameter]()
    for analysis in analyses:
        yield analysis.name, {}
        if analysis.name in _COMBINED_VARIANTS:
            yield analysis.name, _COMBINED_VARIANTS[analysis.name]
        for parameter in analysis.parameters:
            if parameter == PROTEINS:
                yield analysis.name, {parameter.name: str(example_path())}
            elif parameter not in varied and len(parameter.choices) <= _MAX_VARIED_CHOICES:
                varied.add(parameter)
                values = *parameter.choices, *_SPECIAL_VALUES.get(parameter.name, ())
                yield from ((analysis.name, {parameter.name: v}) for v in values if v != parameter.default)


def _run_workload(workload: Callable[[], None]) -> None:
    # An analysis may need a file of the user's. Its kernels then compile on first use.
    with using_threads(1), suppress(InputError):
        workload()


def _run_analysis(name: str, settings: Settings) -> None:
    """Make the queries that the window makes for a track."""
    source = resolve_project(_get_example(), Project()).get_analysis_source(name, settings)
    genome, analysis, locus = source.genome, source.analysis, Locus(source.genome.first.name, 0, _LOCUS_LENGTH)
    analysis.prepare(genome, source.settings)
    result = source.query(locus)
    if isinstance(source, CurveSource):
        list(result)
    if isinstance(analysis, PhasedMeasure):
        analysis.phase_measure.compute(genome, locus, source.settings)
    analysis.compute_frame_posteriors(genome, locus, _LOCUS_LENGTH // 30, source.settings)
    if isinstance(analysis, GeneAnalysis):
        for start in range(_LOCUS_LENGTH // 2, _LOCUS_LENGTH // 2 + 3):
            analysis.explain_gene(genome, Locus(locus.seqid, start, start + 3, strand=1), source.settings)


def _run_inspector() -> None:
    Inspection(_get_example(), Locus(_get_example().first.name, 0, _LOCUS_LENGTH)).summary()


def _sample_windows() -> None:
    """The preview of a wide view counts windows that do not overlap, which has a kernel of its own."""
    compute_count_tables(_get_example().first.get_encoded_bases(0, 300), np.array([0]), 300)


def _export_curve() -> None:
    if names := list(get_registry().measures):
        with tempfile.TemporaryDirectory() as directory:
            export(_get_example(), names[0], Path(directory, "curve.bedgraph"))


def _read_table() -> None:
    """GFF3, GTF, BED, bedGraph and the text formats of evidence share the kernels that split and parse cells."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "features.gff3")
        path.write_text(f"##gff-version 3\n{_get_example().first.name}\t.\tgene\t1\t90\t.\t+\t.\tID=gene\n")
        load(_get_example(), path)


def _lay_out_reads() -> None:
    """The example has no BAM file, so this calls the functions that decode its reads and assign their rows."""
    pack_alignments(parse_cigars(["50M100N50M"], starts=np.array([0]), strands=np.array([1])), row_count=1)
