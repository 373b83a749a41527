"""Declares to which selections an action applies, and its text in their context menu."""

from enum import Flag, auto

from PySide6.QtGui import QAction


class Target(Flag):
    """What a selection is. A feature can be several of these."""

    RANGE = auto()
    FEATURE = auto()
    CDS = auto()
    PREDICTED_GENE = auto()  # A CDS in the track of a gene finder.
    UNEDITED_GENE = auto()  # Predicted, and neither accepted nor changed.
    EDITED = auto()  # Changed, added or rejected by the user.


def set_context_entry(action: QAction, targets: Target, feature_text: str = "") -> QAction:
    """Offer `action` for any of `targets`. In `feature_text`, {} stands for the feature's name. Return `action`."""
    action.setProperty("context_targets", targets.value)
    action.setProperty("context_text", feature_text)
    return action


def get_context_entry(action: QAction) -> tuple[Target, str]:
    """An action without a declaration applies to any range or feature, under its own text."""
    targets = action.property("context_targets")
    return Target(targets) if targets else Target.RANGE | Target.FEATURE, action.property("context_text") or ""
