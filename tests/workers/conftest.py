from tests.service.conftest import example, harness, sqlite_harness  # noqa: F401
