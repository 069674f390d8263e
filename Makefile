VENV ?= .venv
PYTHON ?= python3
CONDA ?= micromamba
BIN := $(VENV)/bin

ifneq ($(wildcard ../shared/data),)
export FASTGRAPH_DATA ?= $(abspath ../shared/data)
endif

.PHONY: demo test lint docs bench conda-env

demo: $(VENV)/.installed
	$(BIN)/fastgraph demo

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python docs/validate_docstrings.py

docs: $(VENV)/.installed-docs
	$(BIN)/sphinx-build --fail-on-warning --quiet docs build/docs

bench: $(VENV)/.installed-dev $(VENV)/.installed-bench
	@# python-graphblas needs GraphBLAS 9, which has no wheel for this Python, so it builds on conda-env's.
	test ! -e $(VENV)/include/suitesparse/GraphBLAS.h || $(BIN)/python -m pip install --quiet python-graphblas
	$(BIN)/python -m benchmarks $(ARGS)

# Run this before the other targets to have graph-tool, which is not on PyPI, and GraphBLAS.
# graph-tool has no build for Python 3.15 yet. Its builds for NumPy 1 crash under NumPy 2.
conda-env:
	$(CONDA) create --yes --quiet --prefix $(abspath $(VENV)) --channel conda-forge \
		python=3.14 pip 'numpy>=2' graph-tool-base 'graphblas<10'
	@# Wheels would load the system's older C++ library first, and conda-forge's packages then fail to import.
	if [ -e $(VENV)/lib/libstdc++.so.6 ]; then \
		echo "import ctypes, sys; ctypes.CDLL(sys.prefix + '/lib/libstdc++.so.6')" \
			> $(VENV)/lib/python3.14/site-packages/conda-libstdcxx.pth; \
	fi

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
