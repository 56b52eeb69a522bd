"""Exact algebra, statistics, and the tidy tables that the figures plot."""
