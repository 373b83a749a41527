"""The commands. Qt is imported only for a window or a figure."""
