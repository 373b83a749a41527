"""Reusable widgets, dialogs and the theme."""
