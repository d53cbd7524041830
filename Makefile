PYTHON ?= python3
WORKERS ?= 2
CLUSTER ?= /tmp/tfgen-cluster
BIN := .venv/bin
PIP := $(BIN)/pip --quiet --disable-pip-version-check

# Container images often set this, and each of the tests' many processes would compile tfgen again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint golden bench programs manifests cluster

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) install 'pip>=25.1'
	$(PIP) install --editable '.[cluster]' --group dev
	touch $@

demo: .venv/.installed
	$(BIN)/tfgen generate examples/parameter-server/job.yaml

test: .venv/.installed
	$(BIN)/pytest --numprocesses=$(WORKERS) --dist=loadfile --no-loadscope-reorder -rfE $(ARGS)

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

manifests: .venv/.installed
	$(BIN)/python -m tests.support.download

# Keeps both test clusters up until Ctrl-C, for test runs with TFGEN_TEST_CLUSTER=$(CLUSTER).
cluster: .venv/.installed
	rm -rf "$(CLUSTER)/api" "$(CLUSTER)/live"
	$(BIN)/python -m tests.support.cluster.serve api "$(CLUSTER)/api" $$$$ & \
	exec $(BIN)/python -m tests.support.cluster.serve live "$(CLUSTER)/live"
