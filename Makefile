PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo lint test bench constraints

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "painter needs Python 3.11 or newer: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/painter demo

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	scripts/with-test-servers $(BIN)/pytest --numprocesses 2 --dist loadgroup $(ARGS)

# make bench FOLDER=~/photographs times the models of your workspace against their peers.
bench: $(INSTALLED)
	$(BIN)/python benchmarks/speed.py "$(FOLDER)" $(ARGS)

# Pins what is in .venv. GPU libraries are left to torch, because they differ by platform.
constraints:
	$(BIN)/pip freeze --exclude-editable | grep -viE '^(nvidia|cuda|triton)' > constraints.txt
