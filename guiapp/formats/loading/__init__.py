"""Assembles parsed files into one genome."""
