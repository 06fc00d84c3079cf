# A thin cover over `python -m render`, `python -m features` and `python -m predict`.

CAD      ?= data/cad
RENDERS  ?= data/renders
MODEL    ?= data/models/model.h5
BACKBONE ?= dinov2

# Blender's bpy 4.5 exists only for Python 3.11.
BASE_PYTHON ?= $(firstword $(shell for p in python3.11 python3; do \
	$$p -c 'import sys; assert sys.version_info[:2] == (3, 11)' 2>/dev/null && echo $$p; done))

# Name an environment's own Python, as in PYTHON=python, and .venv is left alone.
ifneq ($(origin PYTHON),command line)
PYTHON    := .venv/bin/python
INSTALLED := .venv/.installed
endif

# A path as one shell word, with a leading ~ expanded.
quoted = '$(subst ','\'',$(if $(filter ~/%,$(firstword $1)),$(HOME)/$(subst //~/,,//$1),$1))'

.PHONY: help install install-cuda demo app cars check renders model train reproduce bench lint test test-gpu

help:
	@echo "make demo      generate cars, build a model and draw its predictions  [PHOTOS=folder]"
	@echo "make app       look at predictions and label photos in a browser      [PHOTOS=folder]"
	@echo "make cars      generate vehicles into CAD                             [ARGS='--count 14']"
	@echo "make check     show which way each model in CAD will stand"
	@echo "make renders   render CAD into RENDERS                                [ARGS='--azimuth-step 5']"
	@echo "make model     encode RENDERS into MODEL                              [BACKBONE=alexnet]"
	@echo "make train     fine-tune on random RENDERS into MODEL                 [ARGS='--minutes 60']"
	@echo "make reproduce rerun the thesis's studies on CAD and labelled PHOTOS  [ARGS=more/photos]"
	@echo "make bench     time everything beside its baseline                    [ARGS='--only crop,cold']"
	@echo "make test      run the linters and the tests; test-gpu runs those that need a GPU"
	@echo "make install   create .venv, as the other targets do when they need it; install-cuda lets it predict on a GPU"

# ONNX Runtime's CPU and GPU packages share a folder, so both must go before one is put in.
gpu_runtime = $1 -m pip uninstall --yes onnxruntime onnxruntime-gpu >&2 && $1 -m pip install 'onnxruntime-gpu[cuda,cudnn]' onnx >&2

install: $(INSTALLED)

install-cuda: $(INSTALLED)
	$(call gpu_runtime,$(PYTHON))

.venv/.installed: pyproject.toml
	@test -x .venv/bin/python -o -n "$(BASE_PYTHON)" || \
		{ echo "error: Python 3.11 was not found: install it, or give BASE_PYTHON=/path/to/python3.11" >&2; exit 1; }
	test -x .venv/bin/python || $(BASE_PYTHON) -m venv .venv
	.venv/bin/python -m pip install --editable '.[dev]' >&2
	@if .venv/bin/python -m pip show --quiet onnxruntime-gpu 2>/dev/null; then $(call gpu_runtime,.venv/bin/python); fi
	@touch $@

demo: $(INSTALLED)
	@$(PYTHON) -m evaluation.demo $(if $(PHOTOS),--photos $(call quoted,$(PHOTOS))) $(ARGS)

app: $(INSTALLED)
	@$(PYTHON) -m predict.app $(if $(PHOTOS),$(call quoted,$(PHOTOS))) $(ARGS)

cars: $(INSTALLED)
	@$(PYTHON) -m render.cars $(call quoted,$(CAD)) $(ARGS)

check: $(INSTALLED)
	@$(PYTHON) -m render.check $(call quoted,$(CAD)) $(ARGS)

renders: $(INSTALLED)
	@$(PYTHON) -m render $(call quoted,$(CAD)) $(call quoted,$(RENDERS)) $(ARGS)

model: $(INSTALLED)
	@$(PYTHON) -m features $(call quoted,$(RENDERS)) $(call quoted,$(MODEL)) --backbone $(call quoted,$(BACKBONE)) $(ARGS)

train: $(INSTALLED)
	@$(PYTHON) -m features.training $(call quoted,$(RENDERS)) $(call quoted,$(MODEL)) --backbone $(call quoted,$(BACKBONE)) $(ARGS)

reproduce: $(INSTALLED)
	@$(PYTHON) -m evaluation.studies $(call quoted,$(CAD)) $(if $(PHOTOS),$(call quoted,$(PHOTOS))) $(ARGS)

bench: $(INSTALLED)
	@$(PYTHON) -m benchmarks.speed $(ARGS)

lint: $(INSTALLED)
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy
	$(PYTHON) -c 'from importlinter.cli import lint_imports_command; lint_imports_command()' --no-logo

# Two workers share the cores, on which torch's idle threads must not spin.
test: lint
	OMP_WAIT_POLICY=PASSIVE $(PYTHON) -m pytest --numprocesses 2 --dist loadfile $(ARGS)

test-gpu: $(INSTALLED)
	SVP_REQUIRE_GPU=1 $(PYTHON) -m pytest tests/test_gpu.py $(ARGS)
