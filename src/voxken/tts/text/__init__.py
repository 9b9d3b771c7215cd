"""Text as it is written, to text as it is said. Pure: no model runs here."""
