"""The colour of a curve, which stays the same wherever and in whatever order the tracks are shown."""

from guiapp.genome.genome import Genome
from guiapp.plugins.registry import get_registry
from guiapp.project.project import Track
from guiapp.ui.widgets.theme import Theme


def get_curve_colour(track: Track, genome: Genome, theme: Theme) -> str:
    names = [*get_registry().analyses, *(signal.name for signal in genome.signals), track.source_name]
    return track.colour or theme.series[names.index(track.source_name) % len(theme.series)]
