"""The one validator of annotation. It serves the window, every export and `framescope validate`."""
