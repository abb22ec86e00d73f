"""Solving lists of deals and board files, and reproducing published results."""
