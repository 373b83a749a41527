"""Input and output streams, and the text handling that all formats share."""
