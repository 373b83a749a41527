"""Limits on input size. Those that reject input are well above what real genomes need."""

MAX_SEQUENCE_LENGTH = 2**31 - 1  # Bases. The longest assembled chromosomes are split to fit this.
MAX_SEQUENCE_COUNT = 3_000_000  # Per FASTA file.
MAX_LINE_BYTES = 16 << 20  # Lines of bases are exempt.
MAX_FASTA_BYTES = 64 << 30  # After decompression.
MAX_TEXT_BYTES = 4 << 30  # After decompression, for the formats that are held in memory.
MAX_COMPRESSION_RATIO = 200  # Checked above 1 GB of FASTA or 64 MB of other text. DNA has 4, annotation 30.
MAX_IN_MEMORY_BYTES = 64 << 20  # A larger file is read on demand if it allows random access.
MAX_IN_MEMORY_BASES = 256 << 20  # Without random access, more bases are copied to the cache directory.
MAX_CACHE_BYTES = 20 << 30  # The total size of those copies. The newest is always kept.
MAX_COORDINATE = 10**12
