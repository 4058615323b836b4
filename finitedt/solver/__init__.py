"""The linear program over rules: methods propose solutions, and one checker decides."""
