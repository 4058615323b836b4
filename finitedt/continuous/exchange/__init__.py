"""The exchange method, which solves a continuous problem as a sequence of finite ones."""
