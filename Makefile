PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip --quiet --disable-pip-version-check

.PHONY: demo test lint golden bench programs

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) install 'pip>=25.1'
	$(PIP) install --editable '.[cluster]' --group dev
	touch $@

demo: .venv/.installed
	$(BIN)/tfgen generate examples/parameter-server/job.yaml

test: .venv/.installed
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Rewrites golden files and generated docs pages. Read the diff before committing it.
golden: .venv/.installed
	$(BIN)/pytest --update-golden -m golden

bench: .venv/.installed
	$(BIN)/python benchmarks/run.py

programs:
	.ci/install-programs
