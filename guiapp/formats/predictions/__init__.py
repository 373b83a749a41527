"""The native output of gene finders. Their GFF is read by `gff`."""
