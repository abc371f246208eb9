"""Runs checks, those that a user asks for and those that the settings list, and learns them."""
