"""Readers of the evidence for gene structures: aligned reads, junctions, hints and spliced alignments."""
