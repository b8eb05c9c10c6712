"""What runs trials until it can answer a question."""
