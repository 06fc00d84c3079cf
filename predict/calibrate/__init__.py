"""A fixed camera's focal length, pitch, roll and height, from the vehicles that it sees."""

from predict.calibrate.calibrating import calibrate
from predict.calibrate.grid import draw_grid
from predict.calibrate.solving import Calibration

__all__ = ["Calibration", "calibrate", "draw_grid"]
