"""Models and interfaces that the gene finders share."""
