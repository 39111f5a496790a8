"""Runs scripts and notebooks. A launcher starts each as Python would, and every Python of it joins in."""
