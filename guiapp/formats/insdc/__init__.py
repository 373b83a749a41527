"""GenBank, EMBL and the NCBI feature table."""
