"""The certificate that the webhook serves, and in auto mode the API server's trust in it.

serving    the TLS context, whose key pair can be replaced while it listens
manual     manual mode: follows two files
auto       auto mode: the one loop that reads, decides and writes
renewal    what the Secret should hold, as a pure function
secret     the Secret's layout
bundles    the webhook configurations' caBundle
"""
