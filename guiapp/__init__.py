"""Framescope: a genome browser that finds genes and shows why."""

from guiapp.runtime.version import __version__ as __version__

# Lazy, so that commands start at once and only windows import Qt.
lazy from guiapp.analysis.analysis import Analysis
lazy from guiapp.analysis.chart import Chart
lazy from guiapp.analysis.feature_explanation import FeatureExplanation, SecondaryStructure
lazy from guiapp.analysis.measure import Measure
lazy from guiapp.analysis.parameter import Parameter
lazy from guiapp.analysis.plugin import Plugin
lazy from guiapp.analysis.results import Boundaries, Curve
lazy from guiapp.api.analyses import annotate, example, export, null_level, regions, run_analysis, segments, track
lazy from guiapp.api.annotation_comparison import compare_genes, disagreements
lazy from guiapp.api.conversion import to_biopython, translate
lazy from guiapp.api.evaluation import compare_genomes, evaluate, sweep, tune
lazy from guiapp.api.genes import explain_gene, find_genes, train
lazy from guiapp.api.inspection import inspect
lazy from guiapp.api.loading import load
lazy from guiapp.api.project import OpenProject, open_project
lazy from guiapp.api.validation import check_genes
lazy from guiapp.batching.runner import batch
lazy from guiapp.formats.parsed_file import ParsedFile
lazy from guiapp.formats.registry import Format
lazy from guiapp.genes.model_file import load_model, save_model
lazy from guiapp.genome.feature import Feature, Piece
lazy from guiapp.genome.features import Features
lazy from guiapp.genome.genome import Genome
lazy from guiapp.genome.locus import Locus
lazy from guiapp.information.entropy import entropy, kullback
lazy from guiapp.plugins.window_measure import WindowMeasure
lazy from guiapp.project.storage.presets import load_preset, save_preset
lazy from guiapp.runtime.errors import InputError
lazy from guiapp.runtime.jobs import using_threads
lazy from guiapp.ui.charts.plot import save_chart
lazy from guiapp.ui.widgets.panel import Panel
lazy from guiapp.ui.window.application import snapshot, view
lazy from guiapp.ui.window.browser import Browser

__all__ = [
    "Analysis",
    "Boundaries",
    "Browser",
    "Chart",
    "Curve",
    "Feature",
    "FeatureExplanation",
    "Features",
    "Format",
    "Genome",
    "InputError",
    "Locus",
    "Measure",
    "OpenProject",
    "Panel",
    "Parameter",
    "ParsedFile",
    "Piece",
    "Plugin",
    "SecondaryStructure",
    "WindowMeasure",
    "annotate",
    "batch",
    "check_genes",
    "compare_genes",
    "compare_genomes",
    "disagreements",
    "entropy",
    "evaluate",
    "example",
    "explain_gene",
    "export",
    "find_genes",
    "inspect",
    "kullback",
    "load",
    "load_model",
    "load_preset",
    "null_level",
    "open_project",
    "regions",
    "run_analysis",
    "save_chart",
    "save_model",
    "save_preset",
    "segments",
    "snapshot",
    "sweep",
    "to_biopython",
    "track",
    "train",
    "translate",
    "tune",
    "using_threads",
    "view",
]
