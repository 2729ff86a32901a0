"""The grove command and its local sandbox cluster."""

__all__: list[str] = []
