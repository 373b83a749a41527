"""Project files, presets, preferences and recovery copies."""
