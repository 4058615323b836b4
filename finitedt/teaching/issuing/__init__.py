"""Setting an assignment: its exercises, each student's notebook, and an autograder."""
