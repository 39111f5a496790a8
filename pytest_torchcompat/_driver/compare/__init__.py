"""From two cells of results to changes, causes and evidence. Nothing here runs a test."""
