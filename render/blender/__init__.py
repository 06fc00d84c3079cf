"""Everything that imports bpy. It runs only in worker processes, which `render.worker` starts."""
