"""The circular map: one ring for each visible track, over the whole of the sequence in view."""
