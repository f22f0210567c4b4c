"""Where tasks run: in local processes, on the caller's executor, or on a Dask cluster."""
