"""Marks the features of an analysis whose evidence is too weak to change the predicted genes."""

from guiapp.genome.feature import Feature

SUGGESTION_PREFIX = "possible "  # Of the note, so that the mark is readable in every format.


def is_suggestion(feature: Feature) -> bool:
    return feature.get("note").startswith(SUGGESTION_PREFIX)
