"""Reading the files that students hand in, and finding whose each is."""
