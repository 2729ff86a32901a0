"""The failure that the command line reports in a line, without a traceback."""


class CommandError(Exception):
    """Something that the user can mend. Each message names the object and the remedy."""

    def __str__(self) -> str:
        return "\n".join(self.args)
