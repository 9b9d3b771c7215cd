"""Speech engines, one to a module or package."""
