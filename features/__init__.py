"""Renders to a model: backbones, the bank and the exported encoder."""

import viewpoint  # noqa: F401  first, as it sets up the hub's client
