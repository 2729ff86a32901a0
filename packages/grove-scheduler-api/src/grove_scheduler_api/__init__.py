"""The PodGang model and client for schedulers that work with Grove."""

__all__: list[str] = []
