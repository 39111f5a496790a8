"""Gives each run its own view of the project, so that none sees what another wrote."""
