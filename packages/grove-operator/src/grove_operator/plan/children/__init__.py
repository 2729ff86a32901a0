"""The objects that the operator creates, with a module for each kind, and the parts of a pod's manifest.

`converge` turns a desired object into a write.
"""
