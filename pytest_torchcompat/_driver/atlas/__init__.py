"""Answers questions from the corpus and its observations, with no torch and no network."""
