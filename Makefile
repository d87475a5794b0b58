# Each target installs what it needs into .venv. README.md gives the same commands without make.

# uv can't use pyenv's shims, but finds the interpreters behind them.
PYENV_BINS := $(wildcard $(or $(PYENV_ROOT),$(HOME)/.pyenv)/versions/*/bin)
export PATH := $(PATH)$(subst $() :,:,$(addprefix :,$(PYENV_BINS)))

UV := $(shell uv --version >/dev/null 2>&1 && echo uv || echo .uv/bin/uv)

.PHONY: book test lab refresh lint browser integration pdf mutation bench uv

book: uv
	$(UV) run jupyter-book build . --all --warningiserror --keep-going

test: uv
	$(UV) run pytest --nbval --doctest-modules -n 2

lab: uv
	$(UV) run --group lab jupyter lab --LabApp.default_url=/lab/tree/lectures

refresh: uv
	$(UV) run python tests/nbcheck/refresh.py $(NOTEBOOKS)

lint: uv
	$(UV) run ruff check && $(UV) run ruff format --check
	$(UV) run mypy

browser: book
	$(UV) run pytest tests/browser -n 2

integration: book
	$(UV) run pytest tests/browser tests/integration -n 2

pdf: book
	$(UV) run python docs/_ext/print_pdf.py

mutation: uv
	$(UV) run python tests/mutation

bench: uv
	$(UV) run --group bench python tests/bench

uv: $(filter-out uv,$(UV))

.uv/bin/uv:
	python3 -m pip install --quiet --target .uv uv
