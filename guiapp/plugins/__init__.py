"""The plugin registry and the built-in analyses. Importing these modules must not import numba."""
