PYTHON ?= python3
TORCH ?= torch==2.13.0
BIN := .venv/bin
READY := .venv/.ready
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test proof lint bench

demo: $(READY)
	$(BIN)/s2s demo --only core
	@echo "To mark it in a browser: $(BIN)/s2s review --out demo/grades"

quick: $(READY)
	$(BIN)/pytest tests/quick

test: $(READY)
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder -m "not slow"

# The slowest tests, every exercise's mutants and every recorded mark. Run it before a release,
# and after any change to marking.
proof: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile -m slow
	$(BIN)/s2s verify --mutants
	$(BIN)/s2s verify --only core --seeds 3
	$(BIN)/python -m bench.golden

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
