"""The benchmarks are too slow to run here, but a rename must not break them."""

import pkgutil
from importlib import import_module

import benchmarks


def test_every_benchmark_module_imports_and_is_documented():
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if not module.ispkg]
    assert "steward" in names
    # These import gguf, which only the benchmark extra installs.
    names = [name for name in names if name not in ("model_gguf", "model_local")]
    assert [name for name in names if not import_module(f"benchmarks.{name}").__doc__] == []
