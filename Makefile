# A thin cover over `python -m render`, `python -m features` and `python -m predict`.

CAD      ?= data/cad
RENDERS  ?= data/renders
MODEL    ?= data/models/model.h5

# ONNX Runtime and h5py are not yet built for a later Python than .python-version's, and Blender's bpy only for this one.
PYTHON_VERSION         := $(shell cat $(dir $(lastword $(MAKEFILE_LIST))).python-version)
BLENDER_PYTHON_VERSION := 3.13

# Name an environment's own Python, as in PYTHON=python, and .venv is left alone.
ifneq ($(origin PYTHON),command line)
PYTHON    := .venv/bin/python
needs      = $(addprefix .venv/.has-,$(subst render,base,$1)) $(if $(filter render,$1),.venv/blender/.has-render) \
	$(if $(filter dev,$1),.venv/blender/.has-step)
endif

# A path as one shell word, with a leading ~ expanded.
quoted = '$(subst ','\'',$(if $(filter ~/%,$(firstword $1)),$(HOME)/$(subst //~/,,//$1),$1))'

.NOTPARALLEL:
.PHONY: help install install-render install-cuda demo app cars check renders model train reproduce bench lint test test-gpu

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
	@echo "make install   put everything in .venv, where the other targets put only what they need; install-cuda adds GPUs"

# ONNX Runtime's CPU and GPU packages share a folder, so the second is put in again once the first has gone.
gpu_runtime = $1 -m pip install 'onnxruntime-gpu[cuda,cudnn]' >&2 && $1 -m pip uninstall --yes onnxruntime >&2 && \
	$1 -m pip install --force-reinstall --no-deps onnxruntime-gpu >&2

install: $(call needs,dev)

install-render: $(call needs,render)

install-cuda: $(call needs,base)
	$(call gpu_runtime,$(PYTHON))

# Each extra of pyproject.toml leaves a mark once it is installed.
.venv/.has-%: pyproject.toml | .venv/pyvenv.cfg
	.venv/bin/python -m pip install --editable '.$(filter-out [base],[$*])' >&2
	@if .venv/bin/python -m pip show --quiet onnxruntime-gpu 2>/dev/null; then $(call gpu_runtime,.venv/bin/python); fi
	@touch $@ .venv/.has-base $(if $(filter dev,$*),$(addprefix .venv/.has-,features app evaluation))

.venv/blender/.has-%: pyproject.toml | .venv/blender/pyvenv.cfg
	.venv/blender/bin/python -m pip install --editable '.[$*]' >&2
	@touch $@ $(@D)/.has-render

# uv finds each Python on this machine, or fetches it.
environment = python3 -m pip install --quiet --target .venv/uv uv >&2 && \
	PYENV_VERSION=$1 .venv/uv/bin/uv venv --quiet --no-project --allow-existing --python $1 $(@D) && \
	rm -r .venv/uv && $(@D)/bin/python -m ensurepip --default-pip >&2

.venv/pyvenv.cfg:
	$(call environment,$(PYTHON_VERSION))

.venv/blender/pyvenv.cfg:
	$(call environment,$(BLENDER_PYTHON_VERSION))

demo: $(call needs,render)
	@$(PYTHON) -m evaluation.demo $(if $(PHOTOS),--photos $(call quoted,$(PHOTOS))) $(ARGS)

app: $(call needs,app)
	@$(PYTHON) -m predict.app $(if $(PHOTOS),$(call quoted,$(PHOTOS))) $(ARGS)

cars: $(call needs,render)
	@$(PYTHON) -m render.cars $(call quoted,$(CAD)) $(ARGS)

check: $(call needs,render)
	@$(PYTHON) -m render.check $(call quoted,$(CAD)) $(ARGS)

renders: $(call needs,render)
	@$(PYTHON) -m render $(call quoted,$(CAD)) $(call quoted,$(RENDERS)) $(ARGS)

job = $(call quoted,$(RENDERS)) $(call quoted,$(MODEL)) $(if $(BACKBONE),--backbone $(call quoted,$(BACKBONE))) $(ARGS)

install_torch = $(MAKE) --silent $(call needs,features)

# Only the renders tell whether the default backbone needs torch. Status 69 says that a package is missing.
model: $(call needs,$(if $(filter-out auto shipped,$(BACKBONE)),features,base))
	@$(PYTHON) -m features $(job) $(if $(call needs,x),|| \
		{ test $$? = 69 && $(install_torch) && $(PYTHON) -m features $(job); })

train: $(call needs,features)
	@$(PYTHON) -m features.training $(job)

reproduce: $(call needs,render features evaluation)
	@$(PYTHON) -m evaluation.studies $(call quoted,$(CAD)) $(if $(PHOTOS),$(call quoted,$(PHOTOS))) $(ARGS)

bench: $(call needs,dev)
	@$(PYTHON) -m benchmarks.speed $(ARGS)

lint: $(call needs,dev)
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy
	$(PYTHON) -c 'from importlinter.cli import lint_imports_command; lint_imports_command()' --no-logo

# Two workers share the cores, on which torch's idle threads must not spin.
test: lint
	OMP_WAIT_POLICY=PASSIVE $(PYTHON) -m pytest --numprocesses 2 --dist loadfile $(ARGS)

test-gpu: $(call needs,dev)
	SVP_REQUIRE_GPU=1 $(PYTHON) -m pytest tests/test_gpu.py $(ARGS)
