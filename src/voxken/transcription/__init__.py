"""Who said what: one turn, or a long recording."""
