"""What grading writes: the gradebook, the reports and Gradescope's results."""
