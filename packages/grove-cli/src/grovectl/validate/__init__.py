"""`grove validate`: what a cluster would say to Grove's objects, without asking one."""
