PYTHON ?= python3
BIN := .venv/bin

# The oldest releases that pyproject.toml allows. Python 3.13 needs `make test OLDEST_NUMBA=0.61`.
oldest = $(shell sed -n 's/.*"$(1)>=\([0-9.]*\).*/\1/p' pyproject.toml)
OLDEST_GYMNASIUM := $(call oldest,gymnasium)
OLDEST_NUMBA := $(call oldest,numba)
OLDEST_TYPER := $(call oldest,typer)
OLDEST := .venv/gymnasium-$(OLDEST_GYMNASIUM)-numba-$(OLDEST_NUMBA)-typer-$(OLDEST_TYPER)
OLDEST_TESTS := $(patsubst %,tests/env/test_%.py,env vector wrappers seeding playthroughs kernel_cache chosen_deals) \
	tests/test_libraries.py
# Tianshou goes in the same folder, which keeps it and its pandas out of the other tests.
TIANSHOU := tianshou==2.1.0 deepdiff==7.0.1 ordered-set==4.1.0 overrides==7.7.0 pandas==2.3.3 \
	pettingzoo==1.28.0 pytz==2026.6 sensai-utils==1.6.0
INSTALL_OLDEST := $(BIN)/pip install --quiet --no-warn-conflicts --upgrade --target $(OLDEST)
WITH_OLDEST := PYTHONPATH="$(abspath $(OLDEST))$(if $(PYTHONPATH),:$(PYTHONPATH))"

.PHONY: run test check test-newest test-oldest

run: .venv/installed-agents
	$(BIN)/fortress evaluate --deals 1-10000 --jobs 2 --agent random --agent heuristic --agent policy --agent solver

# Side by side, since the checks and the oldest libraries keep only one core busy each.
test: .venv/installed-dev
	$(MAKE) --jobs 3 test-newest test-oldest check

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The first line compiles most kernels once, where each of pytest's workers would.
test-newest: .venv/installed-dev
	$(BIN)/fortress evaluate --deals 2 --agent heuristic --agent policy --agent solver >/dev/null
	$(BIN)/pytest --numprocesses 2 --dist worksteal --ignore tests/test_tianshou.py

test-oldest: $(OLDEST)/installed
	$(WITH_OLDEST) $(BIN)/python -c "import gymnasium, numba, typer; \
		assert all(each.__file__.startswith('$(abspath $(OLDEST))') for each in (gymnasium, numba, typer))"
	$(WITH_OLDEST) $(BIN)/pytest $(OLDEST_TESTS) tests/test_tianshou.py

$(OLDEST)/installed: Makefile | .venv/installed-dev
	$(INSTALL_OLDEST) numba==$(OLDEST_NUMBA) "numpy>=$(call oldest,numpy)"
	$(INSTALL_OLDEST) --no-deps gymnasium==$(OLDEST_GYMNASIUM) typer==$(OLDEST_TYPER) $(TIANSHOU)
	touch $@

.venv/installed-%: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@
