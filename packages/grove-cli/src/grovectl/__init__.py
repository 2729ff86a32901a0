"""The grove command and its local sandbox cluster.

The commands, their flags, the pytest fixtures and `grovectl.testing.GroveSandbox` are the public surface.
Anything else here may change in any release: for Python, use `grove_api`.
"""

__all__: list[str] = []
