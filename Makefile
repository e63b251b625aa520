PYTHON ?= python3
TORCH ?= torch==2.13.0
BIN := .venv/bin
READY := .venv/.ready
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench

demo: $(READY)
	$(BIN)/s2s demo --only core

test: $(READY)
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/s2s build --check

bench: $(READY)
	$(BIN)/python -m bench $(PARTS)

# Workers cannot write bytecode, so what they import is compiled now. The rest can wait for first use.
$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Try: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet '$(TORCH)' numpy
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[dev]'
	touch $@
