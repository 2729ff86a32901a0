"""Reading Kubernetes objects from files, folders and standard input, as kubectl does.

Where kubectl would silently lose something, such as the first of two equal keys, this refuses instead.
"""

from grovectl.manifests.files import Reading, read, scan
from grovectl.manifests.located import Fault, Manifest

__all__ = ["Fault", "Manifest", "Reading", "read", "scan"]
