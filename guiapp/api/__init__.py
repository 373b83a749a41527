"""The public functions that `guiapp` exports."""
