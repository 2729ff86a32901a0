"""Grove's admission server."""

__all__: list[str] = []
