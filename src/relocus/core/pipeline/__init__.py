"""The one driver that reads, fits, searches and calls, on threads or on Dask."""
