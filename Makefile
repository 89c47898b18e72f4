# Each target sets up what it needs, under this folder.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal
READY := .venv/.synced

.PHONY: setup demo test test-all lint docs dev

setup: $(READY)

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet --disable-pip-version-check "uv>=0.8"

$(READY): pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --python $(PYTHON)
	touch $@

demo: $(READY)
	$(BIN)/quality demo

# The quick tests, which need no other program. Some start processes, and each of those would
# compile the package where Python may not cache it.
test: $(READY)
	$(BIN)/python -m compileall -q quality_pipeline
	$(PYTEST) -m "not slow" $(ARGS)

test-all: test
	$(PYTEST) -m slow $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint sql
	$(BIN)/lint-imports
	$(BIN)/python -m scripts.write_reference --check

docs: $(READY)
	$(BIN)/python -m scripts.write_reference

# The dashboard with Dagster's UI and daemon, on the project in PROJECT.
PROJECT ?= .
dev: $(READY)
	$(BIN)/quality serve --project "$(PROJECT)"
