"""The project model: inputs, settings, tracks and edits, with their loading, export and storage."""
