"""Driving a scan: planning shards, running them on any executor, and committing their parts."""
