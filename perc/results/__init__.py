"""Post-processing of a clustering: constraints, explanations and merged rows."""
