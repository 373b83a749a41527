"""Times the window on 70 Mb of human chrX and on a generated 3 Gb genome. Run it on a display or under Xvfb."""

import os
import tempfile
from pathlib import Path

from tests.benchmarks.formats import write_contigs, write_large_genome
from tests.benchmarks.harness import make_parser, print_table
from tests.benchmarks.window import LAUNCH_COLUMNS, benchmark_interaction, get_resident_megabytes, time_launch

if __name__ == "__main__":
    chromosome = make_parser(__doc__).parse_args().shared / "data/euk/human_chrX_70mb.fna.gz"
    with tempfile.TemporaryDirectory() as directory:
        os.environ["FRAMESCOPE_STATE"] = directory
        large_genome, assembly = Path(directory, "whole.fa"), Path(directory, "contigs.fa")
        write_large_genome(large_genome, 12)
        write_contigs(assembly)
        print("Milliseconds, as median / 95th percentile.\n")
        benchmark_interaction("3 Gb", large_genome, [10_000, 1_000_000, 20_000_000, None])
        peak_megabytes = get_resident_megabytes("VmHWM")
        print_table(["Genome", "Peak resident while browsing"], [["3 Gb", f"{peak_megabytes} MB"]])
        benchmark_interaction("chrX", chromosome, [10_000, 1_000_000, None])
        sources = {"3 Gb FASTA": large_genome, "70 Mb gzipped": chromosome, "100,000 contigs": assembly}
        rows = [[title, *time_launch(source)] for title, source in sources.items()]
        print_table(["Launch on", *LAUNCH_COLUMNS], rows)
