"""The choice of one action at each observation, which is an integer program."""
