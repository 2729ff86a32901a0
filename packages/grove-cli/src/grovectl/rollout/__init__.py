"""`grove rollout`: following a set's updates, and steering them."""
