PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
VENV := .venv/installed

.PHONY: demo test lint crds image bench

demo: $(VENV)
	hack/demo

test: $(VENV)
	hack/test

lint: $(VENV)
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

crds: $(VENV)
	.venv/bin/python -m baton.api.crds crds

image: $(VENV)
	hack/image

bench: $(VENV)
	hack/bench

# Installing also builds the runner, so its sources count.
$(VENV): pyproject.toml $(wildcard operator/runner/*.[ch])
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@
