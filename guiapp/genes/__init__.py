"""The gene finders and their sequence models."""
