PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
BUILD := $(BIN)/jupyter-book build . --all --warningiserror --keep-going
TEX := latexmk texlive-xetex texlive-latex-extra texlive-fonts-recommended fonts-texgyre lmodern

.PHONY: book test lint serve lab pdf bench results clean

book: .venv/book
	$(BUILD)

test: .venv/test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

serve: .venv/serve
	$(BIN)/python -m displacement.book.serve $(PORT)

lab: .venv/lab
	$(BIN)/jupyter lab chapters

pdf: .venv/book
	@command -v latexmk >/dev/null && command -v xelatex >/dev/null || \
	  { echo "make pdf needs XeLaTeX and latexmk. On Debian or Ubuntu: apt-get install $(TEX)"; exit 1; }
	$(BUILD) --builder latex
	cd _build/latex && latexmk -xelatex -interaction=nonstopmode -halt-on-error -quiet displacement.tex
	cp _build/latex/displacement.pdf _build/displacement.pdf

bench: .venv/bench
	$(BIN)/python benchmarks/run.py

results: .venv/book
	$(BIN)/python -m displacement.book.reproduce

clean:
	rm -rf _build data/cache
	find code -name __pycache__ -prune -exec rm -rf {} +

.venv/book: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@

.venv/test .venv/serve .venv/lab .venv/bench: .venv/book
	$(BIN)/python -m pip install --quiet -r requirements.txt -e ".[$(@F)]"
	touch $@
