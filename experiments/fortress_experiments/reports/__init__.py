"""Figures as tables, plots and summaries."""
