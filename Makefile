# Each target sets up what it needs, under this folder.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal
# Fails on a broken link or anchor, or a page that the navigation leaves out. Without --fresh-env,
# the links of unchanged pages would not be checked again.
SITE := $(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . site
READY := .venv/.synced

.PHONY: setup demo test test-all test-install lint docs dev

setup: $(READY)

$(UV):
	@$(PYTHON) -m venv .tools
	@.tools/bin/pip install --quiet --disable-pip-version-check "uv>=0.8"

$(READY): pyproject.toml uv.lock | $(UV)
	@echo "Installing into .venv, which can take a few minutes the first time."
	@$(UV) sync --quiet --frozen --python $(PYTHON)
	@touch $@

demo: $(READY)
	@$(BIN)/quality demo

# The quick tests, which need no other program. Some start processes, and each of those would
# compile the package where Python may not cache it.
test: $(READY)
	$(BIN)/python -m compileall -q quality_pipeline
	$(PYTEST) -m "not slow" $(ARGS)

test-all: test
	$(PYTEST) -m slow $(ARGS)

# A wheel and a git URL, each with and without [local], run the demo and the tutorial. It needs the
# package index; test-all has two of the four, offline.
test-install: $(READY)
	QUALITY_TEST_INSTALL=full $(PYTEST) quality_pipeline_tests/test_installation.py $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint sql
	$(BIN)/lint-imports
	$(BIN)/python -m scripts.write_reference --check
	$(SITE)

docs: $(READY)
	$(BIN)/python -m scripts.write_reference
	$(SITE)
	@echo "The manual is in site/index.html."

# The dashboard with Dagster's UI and daemon, on the project in PROJECT.
PROJECT ?= .
dev: $(READY)
	$(BIN)/quality serve --project "$(PROJECT)"
