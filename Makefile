PYTHON ?= python3
# Set to dev,images to test image embedding too. That installs PyTorch.
DEV_EXTRAS ?= dev
BIN := .venv/bin
# Most installed modules are never imported, so the rest are compiled on first import and cached.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable

.PHONY: demo install-dev test lint

demo: .venv/installed
	$(BIN)/perc demo

install-dev: .venv/installed-$(DEV_EXTRAS)

test: install-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/installed-$(DEV_EXTRAS): pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[$(DEV_EXTRAS)]'
	touch .venv/installed $@
