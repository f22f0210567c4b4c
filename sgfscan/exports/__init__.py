"""What is made from a report to hand on: rows, the page, SGF, problems and planes."""
