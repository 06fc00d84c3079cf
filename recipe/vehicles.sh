#!/usr/bin/env bash
# Trains the shipped model. docs/model-card.md describes it. Run it again to resume.
set -euo pipefail
assets=$(realpath "${1:-$SVP_ASSETS}")
cd "$(dirname "$0")/.."
work=data/vehicles

make cars CAD=$work/cad ARGS='--count 54'
cp "$assets"/cad/cars/*.blend recipe/keypoints/* $work/cad
make renders CAD=$work/cad RENDERS=$work/renders ARGS='--random 400 --orient-with none'

# Every other stock photo is a background. The rest are kept for testing.
mkdir -p $work/backgrounds
stock=("$assets"/photos/no-vehicle/*.jpg)
for ((number = 0; number < ${#stock[@]}; number += 2)); do cp "${stock[number]}" $work/backgrounds; done

held_out=(mini_countryman renault_scenic kiri_86 scopia_truck scopia_coach '*-0-04[5-9]' '*-0-05?')
options="--backgrounds $work/backgrounds $(printf -- "--hold-out '%s' " "${held_out[@]}") --bank '*-0-00?' --bank '*-0-01[0-7]'"
test -f $work/teacher.h5 || make train RENDERS=$work/renders MODEL=$work/teacher.h5 ARGS="--samples 72000 $options"
make train RENDERS=$work/renders MODEL=$work/vehicles.h5 ARGS="--from $work/teacher.h5 --slim --samples 12000 $options"
cp $work/vehicles.h5 predict/vehicles.h5
