"""Shows computed objects to people. It computes no statistics."""
