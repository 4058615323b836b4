"""Sequential sampling: when to stop drawing, and what to do then."""
