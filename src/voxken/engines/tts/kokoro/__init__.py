"""Kokoro v1.0."""
