"""FASTA and 2bit."""
