"""One folder for each question that the gate asks. Each returns a `gate.results.CheckResult`."""
