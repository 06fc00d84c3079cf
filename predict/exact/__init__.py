"""The `patches` estimator: 2D-3D matches with renders of an exact object, then its mesh fitted to the picture."""
