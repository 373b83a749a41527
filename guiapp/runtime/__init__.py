"""Infrastructure for all layers: errors, jobs, kernels and atomic file writes."""
