"""Generated scenes, so that the demo needs no download."""
