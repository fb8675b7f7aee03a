"""Slots and the ledger that reserves and settles their cost."""
