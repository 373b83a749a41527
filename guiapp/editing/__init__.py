"""Edit operations, change sets and validation. Uses no Qt, numba or gene finder."""
