"""Programs over garblings, in which thousands of sparse rows are tight."""
