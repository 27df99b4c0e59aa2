# Needs only Python 3.11 or newer. Choose another with: make test PYTHON=python3.12
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PINNED := --constraint constraints.txt
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check $(PINNED)
PYTEST := $(BIN)/pytest --numprocesses 3 --dist loadfile

.PHONY: help install demo test drills lint docs constraints

help:
	@echo "make demo         order a charger through a real MCP client"
	@echo "make test         run the quick tests; ARGS goes to pytest"
	@echo "make drills       run the slow ones: crashes, PostgreSQL, a browser, long runs"
	@echo "make lint         check style, formatting, types and layers"
	@echo "make docs         write docs/reference from the code"
	@echo "make install      only build .venv, as the others do when needed"
	@echo "make constraints  pin the newest versions that pyproject.toml allows"

install: $(INSTALLED)

demo: $(INSTALLED)
	@$(BIN)/rsta demo

test: $(INSTALLED)
	$(PYTEST) -m "not drill" $(ARGS)

drills: $(INSTALLED)
	$(PYTEST) -m drill $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py

constraints: $(INSTALLED)
	$(BIN)/python .ci/pin.py

# An environment that works is kept and brought up to date. One whose making was cut short has no pip yet.
# uv installs ten times as fast, but does not read pip's settings, such as a mirror.
$(INSTALLED): pyproject.toml constraints.txt $(if $(wildcard $(BIN)/python),,no-environment)
	@$(BIN)/python -m pip --version >/dev/null 2>&1 || { \
	  $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
	    echo "rsta needs Python 3.11 or newer, but '$(PYTHON) --version' says: $$($(PYTHON) --version 2>&1)" >&2; \
	    echo "Name another one, as in: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; exit 1; }; \
	  echo "Creating .venv"; $(PYTHON) -m venv --clear .venv; }
	@echo "Installing rsta and its pinned dependencies into .venv"
	@$(PIP) uv
	@$(BIN)/uv pip install --quiet --python $(BIN)/python $(PINNED) --editable '.[dev]' || $(PIP) --editable '.[dev]'
	@touch $@

.PHONY: no-environment
no-environment:
