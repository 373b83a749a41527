"""The plugin interface: parameters, analyses and result types. This package must not import numba."""
