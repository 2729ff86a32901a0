"""The Coherent update strategy. `components` measures how far an update has come, and `steps` decides the next step."""
