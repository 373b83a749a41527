"""Candidate start codons and splice sites, scored by the genome's own context trees."""

from guiapp.analysis.analysis import Analysis
from guiapp.analysis.parameter import Parameter, Settings
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
lazy from guiapp.genes.eukaryote.training import train

SITE_SCORE = Parameter(
    "site_score", 5.0, "The minimum log-odds of a site that is shown. Lower values show weaker sites.",
    minimum=-5, maximum=30, slider=(0, 12), unit="nats", label="Minimum site score",
)  # fmt: skip


class SpliceSites(Analysis[Features]):
    name = "splice-sites"
    title = "Splice and start sites"
    help = (
        "Positions that look like this genome's donors, acceptors and start codons, each with its log-odds. "
        "A real intron runs from a donor to an acceptor on the same strand; most lone sites are chance."
    )
    draws = "features"
    parameters = (SITE_SCORE,)
    max_view_length = 300_000

    def prepare(self, genome: Genome, settings: Settings) -> None:
        train(genome)

    def compute(self, genome: Genome, locus: Locus, settings: Settings) -> Features:
        return train(genome).find_sites(genome, locus, settings["site_score"])
