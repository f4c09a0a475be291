"""Verifying a live cluster. Ray is imported only in `remote` and by the agent's process."""
