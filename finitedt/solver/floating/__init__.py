"""Methods in floats, for programs of any size. What they find is only a proposal."""
