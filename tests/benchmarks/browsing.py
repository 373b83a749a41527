"""Times opening, searching and listing in the main window. Run it on a display or under Xvfb."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

import guiapp
from guiapp.ui.window.application import wait_until_idle
from tests.benchmarks.formats import write_contigs, write_gene_models
from tests.benchmarks.harness import make_parser, print_table
from tests.benchmarks.window import StallMonitor, format_percentiles, get_resident_megabytes, time_frames
from tests.dna import generate_dna
from tests.formats.samples import wrap_bases

TIME_COLUMNS = "Elapsed (ms)", "CPU (ms)", "Longest stall (ms)"


def get_cpu_seconds():
    """Return the CPU time of all threads and of the child processes that have exited."""
    return time.process_time() + sum(os.times()[2:4])


def time_action(window, action, is_done):
    """Return the wall time, CPU time and longest stall, in seconds, until `is_done()` and the next repaint."""
    loop, poll_timer, stalls = QEventLoop(), QTimer(interval=1), StallMonitor()
    poll_timer.timeout.connect(lambda: is_done() and loop.quit())
    start_cpu = get_cpu_seconds()
    stalls.ticks.append(start_time := time.perf_counter())
    action()
    poll_timer.start()
    QTimer.singleShot(20_000, loop, loop.quit)
    loop.exec()
    poll_timer.stop()
    assert is_done(), "The action did not finish within the timeout of 20 s."
    window.repaint()
    stalls.ticks.append(time.perf_counter())
    return stalls.ticks[-1] - start_time, get_cpu_seconds() - start_cpu, stalls.stop()


def time_table_update(window, name, action):
    row_counts, model = [], window.findChild(QWidget, name).model()
    connection = model.modelReset.connect(lambda: row_counts.append(model.rowCount()))
    times = time_action(window, action, lambda: any(row_counts))
    model.disconnect(connection)
    return times


def format_row(title, runs):
    return [title, *(f"{value:,.0f}" for value in np.median(runs, axis=0) * 1000)]


def time_file_load(window, paths, track_id):
    def has_data():
        view = window.stack.views.get(track_id)
        return view is not None and view.data is not None

    return time_action(window, lambda: window.opener.add_files(paths), has_data)


def benchmark_search(window, title, texts):
    locus_box = window.findChild(QWidget, "locus")

    def submit_search(text):
        locus_box.setText(text)
        QTest.keyClick(locus_box, Qt.Key.Key_Return)

    runs = []
    for text in texts:
        runs.append(time_table_update(window, "search_table", lambda text=text: submit_search(text)))
        wait_until_idle(window.session)
    return format_row(title, runs)


def benchmark_table_update(window, title, tab, name, action):
    window.session.panel_requested.emit(tab)
    wait_until_idle(window.session)
    return format_row(title, [time_table_update(window, name, action)])


def open_window(*sources):
    window = guiapp.view(*sources, block=False)
    window.resize(1600, 1000)
    wait_until_idle(window.session)
    return window


def benchmark_bacterium(data_directory):
    window = open_window()
    times = time_file_load(window, [data_directory / "ecoli_k12.gbk.gz"], "annotation:ecoli_k12")
    rows = [format_row("Open the GenBank file", [times])]
    wait_until_idle(window.session)
    rows.append(benchmark_search(window, "Find a gene", ["dnaK", "lacZ", "rpoB", "thrA", "recA"]))
    rows.append(benchmark_search(window, "Find a product", ["kinase", "ribosomal protein", "transporter"]))
    rows.append(benchmark_search(window, "Find a motif", ["GAATTC", "TTGACNNNNNNNNNNNNNNNNNNTAWW", "GATC"]))
    print_table(["E. coli", *TIME_COLUMNS], rows)
    window.opener.add_files([data_directory / "ecoli_k12.gff3.gz"])
    window.session.panel_requested.emit("Features")
    wait_until_idle(window.session)
    view, rows = window.session.view, []
    for span in (10_000, 300_000):
        view.jump(view.sequence, 1_000_000, span)
        wait_until_idle(window.session)
        times = time_frames(window, lambda _: view.pan(view.span / 100))
        rows.append([f"{span:,}", format_percentiles(times)])
    print_table(["Bases in view, all tracks visible", "A frame of panning (median / 95th percentile)"], rows)
    window.close()


def benchmark_large_inputs(directory):
    with (directory / "large.fna").open("w") as file:
        for number in range(25):
            file.writelines([f">chr{number}\n", *[wrap_bases(generate_dna(1_200_000, seed=number))] * 17])
    annotation = write_gene_models(directory / "million.gff3", 1_000_000)
    window = guiapp.view(block=False)
    window.resize(1600, 1000)
    # Remove the predictions, because on 0.5 Gb of random bases they would dominate the measured time.
    for track in ("genes", "regions"):
        window.session.project = window.session.project.without_track(track)
    window.opener.open([directory / "large.fna"], "chr0:1-50,000")
    wait_until_idle(window.session)
    before = get_resident_megabytes()
    rows = [format_row("Add the file", [time_file_load(window, [annotation], "annotation:million")])]
    added_megabytes = get_resident_megabytes() - before
    wait_until_idle(window.session)
    gene_names = ["abc77777", "abc12345", "abc99999", "abc54321", "abc80000"]
    rows.append(benchmark_search(window, "Find a gene", gene_names))
    common_texts = ["protein", "some kind", "of some"]
    rows.append(benchmark_search(window, "Find text that every row contains", common_texts))
    feature_table = window.findChild(QWidget, "feature_table")
    header = feature_table.horizontalHeader()
    for column in ("Length", "Name"):
        title, index = f"Sort by {column.lower()}", list(feature_table.rows.columns).index(column)
        sort_table = partial(header.setSortIndicator, index, Qt.SortOrder.AscendingOrder)
        rows.append(benchmark_table_update(window, title, "Features", "feature_table", sort_table))
    header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
    set_filter = partial(window.findChild(QWidget, "feature_filter").setText, "abc123")
    rows.append(benchmark_table_update(window, "Filter", "Features", "feature_table", set_filter))
    print_table([f"A GFF3 of a million lines (the window gains {added_megabytes} MB)", *TIME_COLUMNS], rows)
    window.opener.open([write_contigs(directory / "contigs.fna")])
    wait_until_idle(window.session)
    set_filter = partial(window.findChild(QWidget, "sequence_filter").setText, "g77")
    rows = [benchmark_table_update(window, "Filter the list", "Sequences", "sequence_table", set_filter)]
    rows.append(benchmark_search(window, "Find a motif", ["GAATTC", "GGATCC", "AAGCTT"]))
    print_table(["100,000 contigs", *TIME_COLUMNS], rows)
    window.close()


if __name__ == "__main__":
    shared = make_parser(__doc__).parse_args().shared
    with tempfile.TemporaryDirectory() as directory:
        os.environ["FRAMESCOPE_STATE"] = f"{directory}/first"
        benchmark_bacterium(shared / "data/prok")
        os.environ["FRAMESCOPE_STATE"] = f"{directory}/second"  # Resets the saved layout.
        benchmark_large_inputs(Path(directory))
