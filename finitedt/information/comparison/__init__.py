"""Comparing experiments: Blackwell's order, Le Cam's deficiency and sufficiency."""
