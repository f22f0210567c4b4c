"""The liberty check of any inputs, as one stream of rows and no report."""
