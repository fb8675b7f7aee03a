"""The engine's data types: records, inputs, evidence, the event log and the strategy interface."""
