"""What a notebook holds for each exercise. Students and graders read it with the same code."""
