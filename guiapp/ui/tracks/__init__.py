"""The stack of tracks: what each kind fetches on the worker and how it draws."""
