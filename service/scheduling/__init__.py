"""Job due times and locks in the database, and the Celery messages that announce them."""
