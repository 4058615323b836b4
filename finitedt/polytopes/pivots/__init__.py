"""Vertices and ranks in any dimension, by pivoting on many small tableaux at once."""
