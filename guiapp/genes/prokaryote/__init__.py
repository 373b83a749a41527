"""The self-training gene finder for bacteria, archaea and phages. The entry point is `training.train`."""
