"""PERC beside other entity resolution tools."""
