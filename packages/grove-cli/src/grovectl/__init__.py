"""The grove command and its local sandbox cluster.

The commands and their flags are the public surface. No module here is meant to be imported by other
programs, and any of them may change in any release: for Python, use `grove_api`.
"""

__all__: list[str] = []
