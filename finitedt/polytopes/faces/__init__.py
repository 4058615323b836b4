"""What is found from the vertices: facets, admissible faces, and regions of priors."""
