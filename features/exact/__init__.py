"""A model of exact objects, with no training."""
