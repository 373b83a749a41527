"""Draws a `Chart`."""
