"""A seeded generator of vehicles. The geometry is plain NumPy; Blender only saves it."""
