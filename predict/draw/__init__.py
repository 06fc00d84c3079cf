"""Pictures of predictions, made from the model file alone."""

from predict.draw.overlay import draw_predictions

__all__ = ["draw_predictions"]
