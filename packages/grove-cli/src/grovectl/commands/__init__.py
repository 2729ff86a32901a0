"""The commands of `grove`: one module for each, or a package for the large ones."""
