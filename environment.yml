# conda env create -f environment.yml && conda activate svp && make demo PYTHON=python
name: svp
channels:
  - conda-forge
dependencies:
  - python=3.11
  - make
  - pip
  - pip:
      - --editable .[dev]
