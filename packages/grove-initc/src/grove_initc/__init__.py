"""The init container that holds a Grove pod back until the cliques before it are ready."""

__all__: list[str] = []
