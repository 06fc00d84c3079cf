"""Score predictions against labelled photos."""
