PYTHON ?= python3
BIN := .venv/bin
# One more than two cores, because the tests of browsers and processes spend much of their time waiting.
TEST_PROCESSES ?= 3

.PHONY: run test lint

run: .venv/installed
	$(BIN)/streamlit run app.py

# Many tests start processes, and without stored bytecode each would compile mccf again.
test: .venv/installed-dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n $(TEST_PROCESSES) --dist loadfile --no-loadscope-reorder

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# PyPI's torch for Linux brings gigabytes of CUDA, so a CPU build is tried first. If there is none, pip goes on with PyPI's.
.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	-$(BIN)/pip install --quiet --no-deps --retries 0 --timeout 20 --index-url https://download.pytorch.org/whl/cpu "torch>=2.9,<2.14"
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet -e ".[dev]"
	touch $@
