"""Tries a case of the corpus, and judges what it did."""
