# Each target installs what it needs into .venv. README.md gives the same commands without make.

# uv can't use pyenv's shims, but finds the interpreters behind them.
PYENV_BINS := $(wildcard $(or $(PYENV_ROOT),$(HOME)/.pyenv)/versions/*/bin)
export PATH := $(PATH)$(subst $() :,:,$(addprefix :,$(PYENV_BINS)))

UV := $(shell uv --version >/dev/null 2>&1 && echo uv || echo .uv/bin/uv)
NOTEBOOKS := lectures/*.ipynb docs/*.ipynb

.PHONY: book test lab refresh lint browser pdf mutation bench uv

book: uv
	$(UV) run jupyter-book build . --all --warningiserror --keep-going

test: uv
	$(UV) run pytest --nbval --doctest-modules --doctest-glob="*.md" -n 2

lab: uv
	$(UV) run --group lab jupyter lab --LabApp.default_url=/lab/tree/lectures

refresh: uv
	$(UV) run python tests/nbcheck/refresh.py $(NOTEBOOKS)

lint: uv
	$(UV) run ruff check && $(UV) run ruff format --check
	$(UV) run mypy

browser: book
	$(UV) run pytest tests/browser

pdf: book
	$(UV) run python docs/_ext/print_pdf.py

mutation: uv
	PYTHONPATH=tests $(UV) run python -m mutation

bench: uv
	PYTHONPATH=tests $(UV) run --group bench python -m bench.regression
	PYTHONPATH=tests $(UV) run python -m bench.waits

uv: $(filter-out uv,$(UV))

.uv/bin/uv:
	python3 -m pip install --quiet --target .uv uv
