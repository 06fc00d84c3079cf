"""The localise stage: from a rotation and a camera to a pose."""
