"""The calls: those that programs make, and those that only the page does."""

from predict.app.routes.labelling import labelling_routes
from predict.app.routes.page import page_routes
from predict.app.routes.predicting import predicting_routes

__all__ = ["labelling_routes", "page_routes", "predicting_routes"]
