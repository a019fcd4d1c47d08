"""Running many runs: comparisons and tuning, on this machine or a Dask cluster."""
