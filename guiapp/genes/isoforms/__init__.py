"""Adds the UTRs and the alternative isoforms that RNA evidence supports to called genes."""
