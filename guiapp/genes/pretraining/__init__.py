"""Builds the pretrained models in `resources/` from annotated genomes."""
