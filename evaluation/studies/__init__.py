"""The thesis's studies and its future work, rerun on any CAD models and labelled photos."""
