"""`grove topology`: the tree of domains, what is used and free in each, and where the gangs sit."""
