"""Request and response schemas of the REST API, one module for each module of `api`."""
