"""Project options, state transitions, quotes and reconciliation."""
