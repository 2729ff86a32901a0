"""The temporary folder of the `grove_sandbox` fixture serves the project's own sandboxes too."""

from grovectl.sandbox.temporary import sandbox_folder

__all__ = ["sandbox_folder"]
