"""One module for each kind of object that the operator creates. `converge` turns a desired object into a write."""
