"""What Grove does for pods under Kueue: asking for their quota, using it, and giving it back."""
