PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

.PHONY: docs demo test test-slow test-runners lint fuzz bench smoke-live lock

demo: $(VENV)/.ready
	@$(BIN)/glovebox demo

test: $(VENV)/.ready
	$(BIN)/pytest -q -n 3 --dist loadgroup $(ARGS)

test-slow: $(VENV)/.ready
	VENV=$(VENV) .ci/llama
	PATH="$$PATH:$(CURDIR)/.tools/bin" $(BIN)/pytest -q -n 3 --dist loadgroup -m slow $(ARGS)

test-runners: $(VENV)/.ready
	.ci/runners slow
	$(BIN)/pytest -q tests/proof/runners/slow $(ARGS)

lint: $(VENV)/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

docs: $(VENV)/.ready
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --quiet

FUZZ_EXAMPLES ?= 4000
fuzz: $(VENV)/.ready
	FUZZ_EXAMPLES=$(FUZZ_EXAMPLES) $(BIN)/pytest -q tests/properties $(ARGS)

bench: $(VENV)/.ready
	$(BIN)/python -m bench $(ARGS)

smoke-live: $(VENV)/.ready
	$(BIN)/python -m smoke $(REPO) $(ACTION) $(ARGS)

lock: $(VENV)/.ready
	$(COMPILE) requirements/uv.in -o requirements/uv.txt
	$(COMPILE) requirements/llama.in -o requirements/llama.txt
	$(COMPILE) pyproject.toml -o requirements/runtime.txt
	$(COMPILE) pyproject.toml --extra bedrock -c requirements/runtime.txt -o requirements/bedrock.txt
	$(COMPILE) pyproject.toml --extra vertex -c requirements/runtime.txt -o requirements/vertex.txt
	$(COMPILE) pyproject.toml requirements/dev.in --all-extras -c requirements/runtime.txt -o requirements/dev.txt

$(VENV)/.ready: requirements/uv.txt requirements/dev.txt pyproject.toml
	@echo "Installing the locked dependencies into $(VENV)"
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@$(BIN)/pip install --quiet --require-hashes -r requirements/uv.txt
	@$(BIN)/uv pip install --quiet --python $(VENV) --compile-bytecode --require-hashes -r requirements/dev.txt
	@$(BIN)/uv pip install --quiet --python $(VENV) --no-deps --no-build-isolation --editable .
	@touch $@
