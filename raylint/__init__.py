"""The linter for Ray resource mistakes."""

__version__ = "0.1.0"
