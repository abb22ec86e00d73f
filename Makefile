PYTHON ?= python3
BIN := .venv/bin

# The oldest releases that pyproject.toml allows, which other libraries hold their users to.
oldest = $(shell sed -n 's/.*"$(1)>=\([0-9.]*\).*/\1/p' pyproject.toml)
OLDEST_GYMNASIUM := $(call oldest,gymnasium)
OLDEST_TYPER := $(call oldest,typer)
OLDEST := .venv/gymnasium-$(OLDEST_GYMNASIUM)-typer-$(OLDEST_TYPER)
OLDEST_TESTS := $(patsubst %,tests/env/test_%.py,env vector wrappers seeding playthroughs chosen_deals) \
	tests/test_libraries.py
# These go in the same folder, which keeps their old pandas and Pillow out of the other tests.
TIANSHOU := tianshou==2.1.0 deepdiff==7.0.1 ordered-set==4.1.0 overrides==7.7.0 pandas==2.3.3 \
	pettingzoo==1.28.0 pytz==2026.6 sensai-utils==1.6.0 tqdm==4.70.2
MOVIEPY := moviepy==2.2.1 decorator==5.3.2 imageio==2.39.0 pillow==11.3.0 proglog==0.1.12 python-dotenv==1.2.5
APART_TESTS := tests/test_tianshou.py tests/test_moviepy.py
WITH_OLDEST := PYTHONPATH="$(abspath $(OLDEST))$(if $(PYTHONPATH),:$(PYTHONPATH))"

.PHONY: run test check kernels test-newest test-oldest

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

# Compiles most kernels once, where each of the test processes would.
kernels: .venv/installed-dev
	$(BIN)/fortress evaluate --deals 2 --agent heuristic --agent policy --agent solver >/dev/null

test-newest: kernels
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(addprefix --ignore ,$(APART_TESTS))

test-oldest: $(OLDEST)/installed kernels
	$(WITH_OLDEST) $(BIN)/python -c "import gymnasium, typer; \
		assert all(each.__file__.startswith('$(abspath $(OLDEST))') for each in (gymnasium, typer))"
	$(WITH_OLDEST) $(BIN)/pytest $(OLDEST_TESTS) $(APART_TESTS)

$(OLDEST)/installed: Makefile | .venv/installed-dev
	$(BIN)/pip install --quiet --no-compile --no-warn-conflicts --no-deps --upgrade --target $(OLDEST) \
		gymnasium==$(OLDEST_GYMNASIUM) typer==$(OLDEST_TYPER) $(TIANSHOU) $(MOVIEPY)
	touch $@

# Compiling every module of every library would take longer than the rest of the install. So Python must keep
# those that it compiles later, even where a container's settings tell it not to.
unexport PYTHONDONTWRITEBYTECODE
.venv/installed-%: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable ".[$*]"
	touch $@
