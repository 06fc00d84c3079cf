"""Angles, poses, cameras, boxes and crops. Nothing here touches a file."""
