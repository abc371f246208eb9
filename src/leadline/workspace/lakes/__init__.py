"""Joins a lake to the catalog: loads that discovery guides, and where each table came from."""
