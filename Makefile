PYTHON ?= python3
BIN := .venv/bin
PACKAGES := $(wildcard packages/*)

.PHONY: setup demo test lint format generate build pins bench-admission

setup: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt $(PACKAGES:%=%/pyproject.toml)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Grove needs Python 3.11 or newer: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --group dev $(PACKAGES:%=--editable %)
	touch $@

demo test lint format generate build pins bench-admission: setup
	@$(BIN)/nox --session $@ $(if $(ARGS),-- $(ARGS))
