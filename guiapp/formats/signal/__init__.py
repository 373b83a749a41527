"""bedGraph, WIG and bigWig."""
