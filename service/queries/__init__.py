"""Read-only queries behind the views."""
