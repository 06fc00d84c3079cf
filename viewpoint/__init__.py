"""The vocabulary that every stage shares: angles, the camera, boxes, the crop and label files."""
