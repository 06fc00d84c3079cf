"""A detector for a model's objects, trained on scenes that are made from its renders."""
