"""Finds loci, text, motifs, peptides and k-mers."""
