from guiapp import Plugin

PANEL_PLUGIN = Plugin(panels=["framescope_examples.codon_panel:CodonPanel"])
