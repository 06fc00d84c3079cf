# conda env create -f environment.yml && conda activate svp && make demo PYTHON=python
name: svp
channels:
  - conda-forge
dependencies:
  - python=3.13  # the one version for which Blender's bpy is built
  - make
  - pip
  - pip:
      - --editable .[dev]
