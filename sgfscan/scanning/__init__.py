"""A scan: plan what to read, run the jobs, and commit their shards."""
