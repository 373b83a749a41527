"""BED and bigBed."""
