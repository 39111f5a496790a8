"""Reports: one module for each format, all drawn from the same `Report`."""
