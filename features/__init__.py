"""Renders to a model: backbones, the bank and the exported encoder."""
