"""The session state that all parts of the window share, and the background jobs that change it."""
