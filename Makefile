PYTHON ?= python3
PYTEST := OMP_NUM_THREADS=1 .venv/bin/pytest -n 2
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: install repro test test-slow lint lock

install: .venv/installed

repro: install
	.venv/bin/dvc repro

test: install
	$(PYTEST) --dist loadfile -m "not slow"

test-slow: install
	$(PYTEST) -m slow

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

lock: install
	env uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

.venv/installed: pyproject.toml requirements.lock
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	command -v uv >/dev/null || .venv/bin/python -m pip install --quiet uv
	env uv pip install --quiet --python .venv --compile-bytecode -r requirements.lock -e .
	touch $@
