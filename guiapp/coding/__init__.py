"""Window measures, their null distributions, and segmentation."""
