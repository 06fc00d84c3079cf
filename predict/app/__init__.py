"""The HTTP service, and the page for looking at predictions and labelling photos."""
