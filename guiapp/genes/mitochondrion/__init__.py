"""The gene finder for animal mitochondria, whose genes abut tRNAs and each other."""
