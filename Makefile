# Each target sets up what it needs, in virtual environments under $(VENVS). Python 3.11 or later is enough.

PYTHON ?= python3
VENVS ?= .venvs
MAIN := $(VENVS)/main
BIN := $(MAIN)/bin

# Many tests start a process, and each would otherwise compile every module again.
unexport PYTHONDONTWRITEBYTECODE

# uv is quicker, where there is one.
ifeq ($(shell command -v uv),)
create = $(PYTHON) -m venv --clear $(1)
install = $(1)/bin/python -m pip install --quiet --disable-pip-version-check
else
create = rm -rf $(1) && uv venv --quiet --seed --python $(PYTHON) $(1)
install = uv pip install --quiet --python $(1)/bin/python
endif

# A set is tests_extra/NAME/ with tests_extra/requirements/NAME.txt. One without the other is an error.
SETS := $(sort \
	$(basename $(notdir $(wildcard tests_extra/requirements/*.txt))) \
	$(patsubst tests_extra/%/,%,$(dir $(wildcard tests_extra/*/test_*.py))))
SET_TESTS := $(SETS:%=test-extra-%)
SET_VENVS := $(SETS:%=$(VENVS)/extra-%/installed)

# Between them, these use every core dependency. The rest test the learner, which is plain Python.
DEPENDENCY_TESTS := tests/capture tests/cli tests/released tests/serve \
	tests/authoring/test_folders.py tests/episodes/test_tools.py tests/tasks/test_commands.py \
	tests/live/test_descriptions.py tests/live/test_loop.py tests/live/test_record.py \
	tests/program/test_graphql.py tests/structure/test_graphql_selections.py

# Two of the files only help the others.
BENCHMARKS := $(filter-out load sdk_echo,$(sort $(basename $(notdir $(wildcard benchmarks/*.py)))))
BENCHMARK_RUNS := $(BENCHMARKS:%=bench-%)

.PHONY: help demo test test-slow test-lowest test-extra $(SET_TESTS) extra-venvs lint format docs bench $(BENCHMARK_RUNS) constraints clean

help:
	@sed -n 's/^## //p' Makefile

## make demo              Build a twin from a recording, and show a create, a read and a reset
demo: $(MAIN)/installed
	@$(BIN)/python examples/demo.py

## make test              Run the tests; ARGS go to pytest
test: $(MAIN)/installed-dev
	$(BIN)/python -m pytest -q -n auto -m 'not slow' $(ARGS)

## make test-slow         Run those that build large recordings or start many processes
test-slow: $(MAIN)/installed-dev
	$(BIN)/python -m pytest -q -n auto -m slow $(ARGS)

## make test-lowest       Run those that use a core dependency, with the lowest version that pyproject.toml allows
test-lowest: $(VENVS)/lowest/installed
	$(<D)/bin/python -m pytest -q -n auto -m 'not slow' $(DEPENDENCY_TESTS) $(ARGS)

## make test-extra        Run the tests that need large packages, Chromium or npm
## make test-extra-NAME   Run those of tests_extra/NAME
test-extra: $(SET_TESTS)

$(SET_TESTS): test-extra-%: $(VENVS)/extra-%/installed
	. $(<D)/bin/activate && python -m pytest -q -rfEs tests_extra/$* $(ARGS)

extra-venvs: $(SET_VENVS)

## make lint              Check the style, the types, the direction of imports and the rule reference
lint: $(MAIN)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports
	@$(BIN)/python -X utf8 docs/make_rules.py | cmp -s - docs/rules.md \
		|| { echo 'docs/rules.md is out of date. Run `make docs`.'; exit 1; }

## make format            Apply the style
format: $(MAIN)/installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

## make docs              Write the rule reference, docs/rules.md
docs: $(MAIN)/installed
	$(BIN)/python -X utf8 docs/make_rules.py > $(MAIN)/rules.md
	mv $(MAIN)/rules.md docs/rules.md

## make bench             Run every benchmark, and name those that miss a target; needs Linux and npm
## make bench-NAME        Run benchmarks/NAME.py; ARGS go to it
bench:
	@missed=; for name in $(BENCHMARKS); do \
		$(MAKE) --no-print-directory bench-$$name || missed="$$missed $$name"; \
	done; test -z "$$missed" || { echo "Missed or failed:$$missed"; exit 1; }

$(filter-out bench-ray_rollouts,$(BENCHMARK_RUNS)): bench-%: $(MAIN)/installed-dev
	$(BIN)/python benchmarks/$*.py $(ARGS)

bench-ray_rollouts: $(VENVS)/extra-trainers/installed
	$(<D)/bin/python benchmarks/ray_rollouts.py $(ARGS)

## make constraints       Pin the newest versions of the dependencies in constraints.txt
constraints:
	$(PYTHON) -m venv --clear $(VENVS)/newest
	$(VENVS)/newest/bin/python -m pip install --quiet --editable '.[dev]'
	echo '# The versions that `make` installs. `make constraints` writes this file.' > $(VENVS)/newest/pins
	$(VENVS)/newest/bin/python -m pip freeze --exclude-editable >> $(VENVS)/newest/pins
	mv $(VENVS)/newest/pins constraints.txt

## make clean             Remove the virtual environments
clean:
	rm -rf $(MAIN) $(VENVS)/newest $(VENVS)/lowest $(VENVS)/extra-*

$(MAIN)/installed: pyproject.toml constraints.txt
	@echo "Installing tracetwin in $(MAIN)"
	@$(call create,$(MAIN))
	@$(call install,$(MAIN)) --constraint constraints.txt --editable .
	@touch $@

$(MAIN)/installed-dev: $(MAIN)/installed
	@echo "Installing the development tools in $(MAIN)"
	@$(call install,$(MAIN)) --constraint constraints.txt --editable '.[dev]'
	@touch $@

$(VENVS)/lowest/installed: pyproject.toml .ci/lowest.py
	@echo "Installing the lowest versions in $(@D)"
	@$(call create,$(@D))
	@$(PYTHON) .ci/lowest.py > $(@D)/pins
	@$(call install,$(@D)) --constraint $(@D)/pins --editable . httpx openai pytest pytest-xdist
	@touch $@

# No constraints here: a set shows that tracetwin works with the versions that other packages demand.
$(SET_VENVS): $(VENVS)/extra-%/installed: tests_extra/requirements/%.txt pyproject.toml
	@echo "Installing $< in $(@D)"
	@$(call create,$(@D))
	@$(call install,$(@D)) --editable . pytest --requirement $<
	@touch $@
