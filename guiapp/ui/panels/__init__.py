"""The tabs beside and below the tracks."""
