"""From a path or a URL to Arrow batches: formats, filters, threads and Dask."""
