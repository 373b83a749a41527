"""The panels that score tracks against an annotation and tune parameters."""
