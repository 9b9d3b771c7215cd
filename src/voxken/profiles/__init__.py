"""Listing, editing, exporting and importing the enrolled people."""
