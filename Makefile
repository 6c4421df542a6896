# Each target does its own set-up. Painting needs only the small environment in .venv.
PYTHON ?= python3
KEYWORDS ?= sea boats sunset
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
PROTOC := $(BIN)/python -m grpc_tools.protoc -I protos --plugin=$(BIN)/protoc-gen-mypy

BUILDER ?= $(if $(shell command -v docker),docker,buildah)
REGISTRY ?= localhost
DEVICE ?= cpu
TAG ?= 0.1.0$(if $(filter cuda,$(DEVICE)),-cuda)
BUILD := $(BUILDER) build $(if $(filter cuda,$(DEVICE)),--build-arg DEVICE=cuda --build-arg TRAINING_TORCH=torch==2.14.1) $(BUILD_FLAGS)

.PHONY: paint test lint protos images e2e bench gallery

paint: .venv/plain
	$(BIN)/impasto paint $(KEYWORDS) -o paintings

test: .venv/full
	PATH="$$PATH:$(CURDIR)/.venv-tools/bin" OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: .venv/full
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

protos: .venv/full
	$(PROTOC) --python_out=. --mypy_out=quiet:. protos/impasto/v1/*.proto
	$(PROTOC) --grpc_python_out=. protos/impasto/v1/orchestrator.proto protos/impasto/v1/models.proto

images:
	$(BUILD) --target serving --tag $(REGISTRY)/impasto:$(TAG) .
	$(BUILD) --target training --tag $(REGISTRY)/impasto-training:$(TAG) .

e2e: .venv/full
	E2E_REGISTRY=$(REGISTRY) $(BIN)/pytest --exitfirst --verbose e2e

bench: .venv/full
	$(PIP) --editable '.[bench]'
	$(BIN)/python -m benchmarks

gallery: .venv/full
	$(BIN)/python docs/gallery.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/plain: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	touch $@

.venv/full: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[serve,train,dev]'
	touch $@ .venv/plain
