"""A project's event log and its queue of pending questions."""
