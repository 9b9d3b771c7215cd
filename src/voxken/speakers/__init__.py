"""Whose voice it is: diarization, references and the decision."""
