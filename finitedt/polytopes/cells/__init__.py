"""Vertices in up to six dimensions, by cutting the cone of priors into cells."""
