"""The Grove operator: turns PodCliqueSets into gangs of pods."""

__all__: list[str] = []
