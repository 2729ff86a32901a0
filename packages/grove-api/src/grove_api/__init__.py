"""Models, defaults and typed clients for Grove's grove.io API."""

__all__: list[str] = []
