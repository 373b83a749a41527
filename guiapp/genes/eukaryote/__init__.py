"""The finder of spliced genes: a self-trained generalised hidden Markov model.

Coordinates are positions on the axis of a `ConcatenatedGenome`. An exon chain is an array of `EXON` records that
holds whole genes, each from left to right, and numbers them in its "gene" field.
"""
