PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile
# Modules are compiled at their first import instead, and every later process should find them so.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-models test-install test-integrations lint bench bench-speed soak kills fuzz lock

demo: .venv/main.installed
	$(BIN)/voxken demo

test: lint test-models
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-models: .venv/test.installed
	$(BIN)/python scripts/test_models.py

test-integrations: test-models
	$(BIN)/python scripts/test_integrations.py

test-install:
	$(PYTHON) scripts/test_install.py

bench soak: export VOXKEN_MODELS ?= $(CURDIR)/.test-models
bench soak: export PYTHONPATH := $(CURDIR)/tests:$(CURDIR)/benchmarks

SPEED := turns features speech interfaces startup scale floor
LIVE := conversation live conversation_peer frameworks
ACCURACY := recordings handovers barge_in continuations wake korean_speech enrolment \
	enrolment_clips speakers additions npu
BENCHMARKS ?= $(SPEED) $(LIVE) $(ACCURACY)
AGENTS ?= .venv/integrations/agents/bin/python

bench: .venv/bench.installed test-models
	$(BIN)/python scripts/test_models.py --peers
	@for name in $(BENCHMARKS); do \
		case $$name in conversation_peer|frameworks) python=$(AGENTS);; *) python=$(BIN)/python;; esac; \
		[ -x $$python ] || { echo "$$name is skipped: there is no $$python"; continue; }; \
		$$python benchmarks/figures.py $$name || failed="$$failed $$name"; \
	done; \
	[ -z "$$failed" ] || { echo "Failed:$$failed"; exit 1; }

bench-speed: BENCHMARKS := $(SPEED)
bench-speed: bench

soak: test-models
	$(BIN)/python soak/server.py

kills: .venv/test.installed
	VOXKEN_TEST_KILLS=1000 $(BIN)/pytest tests/store tests/engines/speaker/test_npu.py -k kills

fuzz: .venv/test.installed
	$(BIN)/pytest soak/test_parsers.py

# Needs uv.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
# The frameworks pin versions of their own, so `make test-integrations` installs them apart.
EXTRAS := $(addprefix --extra ,japanese mandarin npu report sensevoice serve speech)
lock:
	$(LOCK) $(EXTRAS) --group test --group bench -o locks/bench.txt
	$(LOCK) $(EXTRAS) --group test -c locks/bench.txt -o locks/test.txt
	$(LOCK) -c locks/bench.txt -o locks/main.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.installed: locks/%.txt pyproject.toml | $(BIN)/python
	$(INSTALL) -r $<
	$(INSTALL) --no-deps --editable .
	touch $@
