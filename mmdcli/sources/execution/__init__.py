"""Where a pass runs: on threads, or on Dask."""
