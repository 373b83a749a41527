"""Finds tRNA, rRNA and tmRNA genes and CRISPR arrays. `finder` is the entry point."""
