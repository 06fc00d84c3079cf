"""A detector of exact objects: a small head on frozen DINOv2 patches, which carry over to real photos."""
