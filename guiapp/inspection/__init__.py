"""The inspector: statistics and charts of a DNA region."""
