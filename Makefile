# Each target does its own set-up. Painting needs only the small environment in .venv.
PYTHON ?= python3
KEYWORDS ?= sea boats sunset
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
PROTOC := $(BIN)/python -m grpc_tools.protoc -I protos --plugin=$(BIN)/protoc-gen-mypy

.PHONY: paint test lint protos

paint: .venv/plain
	$(BIN)/impasto paint $(KEYWORDS) -o paintings

test: .venv/full
	$(BIN)/pytest

lint: .venv/full
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

protos: .venv/full
	$(PROTOC) --python_out=. --mypy_out=quiet:. protos/impasto/v1/*.proto
	$(PROTOC) --grpc_python_out=. protos/impasto/v1/orchestrator.proto protos/impasto/v1/models.proto

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/plain: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	touch $@

.venv/full: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[serve,train,dev]'
	touch $@ .venv/plain
