"""The simplex method in rational arithmetic, with generalised upper bounds."""
