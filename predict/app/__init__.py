"""The local page: look at predictions, and label photos."""
