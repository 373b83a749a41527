"""A hidden Markov model of reading frames."""
