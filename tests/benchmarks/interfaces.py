"""Times every reader, writer, analysis, panel and figure through the window, the command line and the API.

A command's time includes starting Python and reading its input. The other times start from a loaded genome.
"""

import os
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from Bio import SeqIO, SeqUtils
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
lazy import pyrodigal

import guiapp
from guiapp.formats.chart_table import FIGURE_FORMATS
from guiapp.formats.export import write_genome
from guiapp.formats.registry import CURVE_FORMATS, GENOME_FORMATS
from guiapp.inspection.views import PLOTS
from guiapp.plugins.registry import get_registry
from guiapp.project.export import list_exports
from guiapp.project.project import Project, Track
from guiapp.project.snapshot import resolve_project
from guiapp.runtime.lru_cache import LruCache
from guiapp.ui.state.session import make_selection
from guiapp.ui.widgets.figure import Figure, save_figure
from guiapp.ui.widgets.figure_options import FigureOptions
from guiapp.ui.widgets.qt_application import ensure_application
from guiapp.ui.window.application import wait_until_idle
from tests.benchmarks.commands import measure_command
from tests.benchmarks.harness import make_parser, measure_seconds, print_table
from tests.formats.samples import make_twobit

INPUTS = "small/t7", "prok/paeruginosa_pao1"
SPLICED_INPUTS = "euk/human_hla3", "euk/human_3x2mb"
COMMANDS_BY_ANALYSIS = {"segments": "segment", "regions": "regions", "genes": "genes"}


class Case(NamedTuple):
    """One task, and how each interface performs it. An interface that does not offer the task is None."""

    title: str
    window: Callable | None = None
    command: tuple | None = None
    api: Callable | None = None
    peer: Callable | None = None  # Another program that performs the same task.


class CaseFactory:
    """Generates the cases for one input genome. The window is prepared for each case when it is yielded."""

    def __init__(self, window, stem, directory):
        self.window, self.session, self.directory = window, window.session, directory
        self.fasta = Path(f"{stem}.fna.gz")
        self.files = self.fasta, Path(f"{stem}.gff3.gz")
        self.genome = guiapp.load(*self.files)
        self.hide_panels()

    def hide_panels(self):
        self.window.side_tabs.set_folded(True)
        self.window.bottom_tabs.set_folded(True)

    def copy_uncached_genome(self):
        return replace(self.genome, cache=LruCache())

    def show_tracks(self, *tracks, **settings):
        locus = guiapp.Locus.from_sequence(self.genome.first)
        self.session.set_genome(self.copy_uncached_genome(), Project(settings, tracks), locus)
        wait_until_idle(self.session)
        self.window.repaint()

    def export_in_window(self, key, path):
        session, errors = self.session, []
        exports = list_exports(resolve_project(self.copy_uncached_genome(), Project()))
        function = partial(next(item for item in exports if item.key == key).write, [path])
        session.worker.submit("export", function, lambda _: None, on_error=errors.append)
        wait_until_idle(session)
        assert not errors, errors

    def iter_reader_cases(self):
        paths = {
            key: self.directory / f"in.{key}"
            for key in ("fna", "gbk", "embl", "2bit", "gff3", "gtf", "bed", "bedgraph", "bw")
        }
        for key in ("fna", "gbk", "gff3", "gtf", "bed"):
            write_genome(paths[key], self.genome)
        guiapp.export(self.genome, "ami", paths["bedgraph"], paths["bw"])
        SeqIO.convert(paths["gbk"], "genbank", paths["embl"], "embl")
        paths["2bit"].write_bytes(make_twobit({self.genome.first.name: self.genome.first.get_bases()}))
        self.show_tracks()

        def open_in_window(files):
            self.window.opener.open(files)
            wait_until_idle(self.session)

        for key, path in paths.items():
            peer = {"fna": "fasta", "gbk": "genbank", "embl": "embl", "2bit": "twobit"}.get(key)
            files = [path] if peer else [paths["fna"], path]
            parse = peer and partial(_read_with_biopython, path, peer)
            load = partial(guiapp.load, *files)
            yield Case(key, window=partial(open_in_window, files), command=("info", *files), api=load, peer=parse)

    def iter_writer_cases(self):
        self.show_tracks()
        export_key = f"sequence {self.session.project.tracks[0].id}"
        write_genome(self.directory / "in.gbk", self.genome)
        record = SeqIO.read(self.directory / "in.gbk", "genbank")
        for key in GENOME_FORMATS:
            path, peer = self.directory / f"out.{key}", {"gbk": "genbank", "fna": "fasta"}.get(key)
            yield Case(
                key,
                window=partial(self.export_in_window, export_key, path),
                command=("convert", *self.files, "-o", path),
                api=partial(write_genome, path, self.genome),
                peer=peer and partial(SeqIO.write, record, path, peer),
            )
        for key in CURVE_FORMATS:
            path = self.directory / f"out.{key}"
            yield Case(
                f"AMI, computed, to {key}",
                window=partial(self.export_in_window, "ami", path),
                command=("tracks", self.fasta, "-o", path),
                api=partial(guiapp.export, self.genome, "ami", path),
            )

    def iter_analysis_cases(self):
        peers = {
            "genes": partial(_run_prodigal, self.genome),
            "gc-skew": partial(_compute_skew_with_biopython, self.genome),
        }
        for name in get_registry().analyses:
            if name != "splice-sites":
                yield self._make_analysis_case(name)._replace(peer=peers.get(name))
        for method in ("segments", "hmm"):
            yield self._make_analysis_case("regions", method=method)

    def iter_spliced_cases(self):
        yield self._make_analysis_case("genes", organism="eukaryote")
        locus = guiapp.Locus(self.genome.first.name, 0, 100_000)
        sites = Track("sites", "analysis", "splice-sites")

        def run_in_window():
            self.session.set_genome(self.copy_uncached_genome(), Project({}, (sites,)), locus)
            wait_until_idle(self.session)

        genome, path = self.copy_uncached_genome(), self.directory / "out.bed"
        run_in_api = partial(guiapp.export, genome, sites.source_name, path, locus=locus)
        yield Case("splice-sites, 100 kb", window=run_in_window, api=run_in_api)

    def _make_analysis_case(self, name, **settings):
        path = self.directory / ("out.bw" if get_registry()[name].draws == "curve" else "out.gff3")
        command_line = [COMMANDS_BY_ANALYSIS[name]] if name in COMMANDS_BY_ANALYSIS else ["tracks", "--measure", name]
        command_line += [f"--{key}={value}" for key, value in settings.items()]
        return Case(
            " ".join([name, *settings.values()]),
            window=partial(self.show_tracks, Track(name, "analysis", name), **settings),
            command=(*command_line, self.fasta, "-o", path),
            api=lambda: guiapp.export(self.copy_uncached_genome(), name, path, **settings),
        )

    def iter_panel_cases(self):
        """Yield a case that shows each panel for the first time, with a gene selected."""
        guiapp.export(self.genome, "genes", predicted := self.directory / "predicted.gff3")
        counterparts = {
            "Accuracy": (("evaluate", *self.files), lambda: guiapp.evaluate(self.copy_uncached_genome())),
            "Disagreements": (
                ("evaluate", "--reference", self.files[1], "--predicted", predicted, "--disagreements"),
                lambda: guiapp.disagreements(self.files[1], predicted),
            ),
            "Inspector": (("inspect", *self.files), lambda: guiapp.inspect(self.copy_uncached_genome()).summary()),
            "Tuning": (("tune", *self.files), lambda: guiapp.tune(self.copy_uncached_genome())),
        }

        def run_in_window(panel):
            self.session.panel_requested.emit(panel.title)
            wait_until_idle(self.session)
            while any(timer.isActive() and timer.isSingleShot() for timer in panel.findChildren(QTimer)):
                QTest.qWait(1)  # Some panels debounce their computation with a timer.
                wait_until_idle(self.session)
            self.window.repaint()

        genes = self.genome.annotations[0].features.select_kind("CDS")
        for panel in self.window.panels:
            self.hide_panels()
            self.show_tracks(*Project().tracks)
            self.session.reveal(make_selection(genes[len(genes) // 2], self.session.project.tracks[0].id))
            wait_until_idle(self.session)
            command, api = counterparts.get(panel.title, (None, None))
            yield Case(panel.title, window=partial(run_in_window, panel), command=command, api=api)
        self.hide_panels()

    def iter_figure_cases(self):
        self.show_tracks(*Project().tracks)
        seqid = self.genome.first.name
        for key in FIGURE_FORMATS:
            path = self.directory / f"out.{key}"
            yield Case(
                f"All tracks, {key}",
                window=partial(save_figure, path, Figure(self.window.stack.paint_figure), FigureOptions(1600, 1000)),
                command=("snapshot", *self.files, "--locus", seqid, "-o", path),
                api=partial(guiapp.snapshot, self.copy_uncached_genome(), paths=[path], locus=seqid),
            )

        def save_chart(plot):
            guiapp.save_chart(guiapp.inspect(self.copy_uncached_genome()).chart(plot), self.directory / "out.png")

        for plot in PLOTS:
            command_line = "inspect", *self.files, "--plot", plot, "-o", self.directory / "out.png"
            yield Case(f"Inspector: {plot}", command=command_line, api=partial(save_chart, plot))


def _read_with_biopython(path, format):
    return [bytes(record.seq) for record in SeqIO.parse(path, format)]


def _compute_skew_with_biopython(genome):
    """Biopython's windows do not overlap, so make one pass for each window offset."""
    settings, bases = get_registry()["gc-skew"].resolve_settings({}), genome.first.get_bases().decode()
    return [
        SeqUtils.GC_skew(bases[offset:], settings["window"])
        for offset in range(0, settings["window"], settings["step"])
    ]


def _run_prodigal(genome):
    finder = pyrodigal.GeneFinder()
    with warnings.catch_warnings(action="ignore"):  # It warns that a phage is too short to train on.
        finder.train(genome.first.get_bases())
    return finder.find_genes(genome.first.get_bases())


def _time_case(case, warm_up):
    if warm_up and case.api:
        case.api()  # Compiles or loads the kernels.
    functions = case.window, case.command and partial(measure_command, *case.command), case.api, case.peer
    return [case.title, *(f"{measure_seconds(function, 1):.3f}" if function else "" for function in functions)]


def main():
    parts = {
        "readers": CaseFactory.iter_reader_cases,
        "writers": CaseFactory.iter_writer_cases,
        "analyses": CaseFactory.iter_analysis_cases,
        "spliced": CaseFactory.iter_spliced_cases,
        "panels": CaseFactory.iter_panel_cases,
        "figures": CaseFactory.iter_figure_cases,
    }
    parser = make_parser(__doc__, parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        os.environ["FRAMESCOPE_STATE"] = directory
        ensure_application(offscreen=not os.environ.get("DISPLAY"))
        window = guiapp.view(block=False)
        window.resize(1600, 1000)
        for part in options.only:
            names, results = SPLICED_INPUTS if part == "spliced" else INPUTS, []
            for name in names:
                factory = CaseFactory(window, options.shared / "data" / name, Path(directory))
                results.append([_time_case(case, warm_up=not results) for case in parts[part](factory)])
            print(f"## {part.capitalize()}\n\nSeconds for {' / '.join(names)}.\n")
            rows = (
                [small[0], *(f"{a} / {b}" if a else "" for a, b in zip(small[1:], large[1:], strict=True))]
                for small, large in zip(*results, strict=True)
            )
            print_table(("", "Window", "Command", "API", "Peer"), rows)
        window.close()


if __name__ == "__main__":
    main()
