"""One module for each workload, with a function workload(options)."""
