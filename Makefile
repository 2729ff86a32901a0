PYTHON ?= python3
BIN := .venv/bin
PACKAGES := $(wildcard packages/*)

TASKS := demo test test-slow test-cluster test-install test-schedulers simulate chaos soak lint format generate build pins release \
	test-newest-python test-lowest test-oldest-kubernetes \
	bench bench-admission bench-churn bench-cli bench-fairness bench-memory bench-placement bench-waiting

.PHONY: setup $(TASKS) kind-up kind-down deploy deploy-addons

setup: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt $(PACKAGES:%=%/pyproject.toml)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Grove needs Python 3.11 or newer: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --group dev $(PACKAGES:%=--editable %)
	touch $@

$(TASKS): setup
	@$(BIN)/nox --session $@ $(if $(ARGS),-- $(ARGS))

# These need Docker, not .venv. Make passes its command line's variables on in the environment.
kind-up kind-down deploy deploy-addons:
	@hack/$@.sh
