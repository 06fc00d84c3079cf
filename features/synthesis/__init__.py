"""Renders made to look like photos: scenes, boxes and cameras, drawn afresh for every sample."""
