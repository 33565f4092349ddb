PYTHON ?= python3
BIN := .venv/bin
AGENTS := .agents

.PHONY: run test test-agents lint bench snapshots store picture translations docs

# Opens the room on PROJECT, which is this checkout unless you name another.
run: .venv/ready
	cd "$(or $(PROJECT),.)" && "$(CURDIR)/$(BIN)/switchboard" $(ARGS)

test: .venv/ready
	$(BIN)/pytest -q -n 6 --dist worksteal $(ARGS)

# The real CLIs drive the wheel, installed outside the checkout, where only loopback can be reached.
test-agents: .venv/ready $(AGENTS)/ready
	tests/agents/run $(ARGS)

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: .venv/ready .peers/ready
	$(BIN)/python tests/benchmarks/run.py $(ARGS)

snapshots: .venv/ready
	$(BIN)/pytest -q tests/test_snapshots.py --snapshot-update

store: .venv/ready
	PYTHONPATH=tests $(BIN)/python -m support.sample_store > "tests/stores/$$($(BIN)/switchboard --version | cut -d' ' -f2).sql"

picture: .venv/ready
	PYTHONPATH=tests $(BIN)/python -m support.picture docs

translations: .venv/ready
	PYTHONPATH=tests $(BIN)/python -m support.catalogue

docs: .venv/ready
	$(BIN)/python tests/support/generated_docs.py

.venv/ready: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# Grok's install script writes a binary and settings to GROK_HOME, which would be your own ~/.grok.
$(AGENTS)/ready: tests/agents/package.json
	mkdir -p $(AGENTS)
	cp $< $(AGENTS)/
	cd $(AGENTS) && GROK_HOME="$$PWD/grok-home" npm install --no-audit --no-fund --no-package-lock
	touch $@

.peers/ready: tests/benchmarks/package.json
	mkdir -p .peers
	cp $< .peers/
	cd .peers && npm install --no-audit --no-fund --no-package-lock --ignore-scripts
	touch $@
