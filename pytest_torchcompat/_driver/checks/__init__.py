"""One folder for each question that the gate asks. Each returns the same shape, `gate.results.CheckResult`."""
