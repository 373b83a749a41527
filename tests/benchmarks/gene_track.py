"""Latency of the gene track after a slider move, and of a gene's explanation. Run it on a display."""

import os
import tempfile
import time

import guiapp
from guiapp.genome.locus import Locus
from guiapp.ui.state.session import make_selection
from guiapp.ui.window.application import wait_until_idle
from tests.benchmarks.harness import make_parser, print_table
from tests.benchmarks.window import format_percentiles, time_slider_drag

GENOMES = {
    "E. coli": ("prok/ecoli_k12", ("confidence", "min_gene_length", "max_overlap")),
    "S. pombe": ("euk/spombe", ("confidence", "sensitivity", "max_intron")),
}


def time_explanations(session):
    """Return the seconds from selecting a gene until the Gene panel is filled, for up to 15 visible genes."""
    source, times = session.snapshot.get_source(session.project.get_track("genes")), []
    for gene in list(source.query(session.view.locus))[:15]:
        start_time = time.perf_counter()
        session.select(make_selection(gene, "genes"))
        wait_until_idle(session)
        times.append(time.perf_counter() - start_time)
    session.select(None)
    return times


def benchmark_genome(title, stem, sliders):
    window, rows = guiapp.view(f"{stem}.fna.gz", f"{stem}.gff3.gz", block=False), []
    window.resize(1600, 1000)
    session = window.session
    wait_until_idle(session)
    session.panel_requested.emit("Gene")
    sequence = max(session.genome.sequences.values(), key=lambda sequence: sequence.length)
    for span in (20_000, 300_000, sequence.length):
        start = (sequence.length - span) // 3
        session.go_to(Locus(sequence.name, start, start + span))
        wait_until_idle(session)
        times = [time_slider_drag(window, name, ["genes"], range(200, 800, 20)) for name in sliders]
        times.append(time_explanations(session))
        rows.append([f"{span:,}", *map(format_percentiles, times)])
    print_table([f"{title}: bases in view", *sliders, "explanation"], rows)
    window.close()


if __name__ == "__main__":
    data = make_parser(__doc__).parse_args().shared / "data"
    with tempfile.TemporaryDirectory() as os.environ["FRAMESCOPE_STATE"]:
        print("Milliseconds, as median / 95th percentile.\n")
        for title, (stem, sliders) in GENOMES.items():
            benchmark_genome(title, data / stem, sliders)
