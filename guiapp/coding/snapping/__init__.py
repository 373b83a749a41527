"""Snaps coding intervals to ORFs, with fixed scores that are not trained on any genome."""
