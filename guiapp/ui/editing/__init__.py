"""The widgets and actions that edit features and genes."""
