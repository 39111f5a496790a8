"""Small programs that the driver runs or plants in the tested interpreter."""
