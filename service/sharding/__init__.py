"""Runs the matcher's chunk tasks on any number of workers, through an artifact store."""
