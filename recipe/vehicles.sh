#!/usr/bin/env bash
# Trains the shipped model, in a clone on Debian 12. docs/model-card.md describes it. Run it again to resume.
set -euo pipefail
assets=$(realpath "${1:-$SVP_ASSETS}")
cd "$(dirname "$0")/.."
work=${WORK:-data/vehicles}
cad=$work/cad

# A folder for each class: generated models, then published ones.
generate() { make cars CAD="$cad/$1" ARGS="--count $2 $(printf -- '--style %s ' "${@:3}")"; }
generate car 33 saloon hatchback city-car estate suv mpv hatchback saloon city-car coupe hatchback
generate van 8 van high-van
generate truck 10 lorry pickup lorry articulated
generate bus 12 bus double-decker school-bus
generate bicycle 14 bicycle
generate motorcycle 16 motorbike scooter
for file in "$assets"/cad/{cars,lorries,bicycles,motorbikes}/*.blend recipe/keypoints/*; do
  case $file in
    */bicycles/*) class=bicycle ;;
    */motorbikes/*) class=motorcycle ;;
    *_bus.* | *_coach.*) class=bus ;;
    *_van.* | *_ambulance.*) class=van ;;
    */lorries/* | *_truck.* | *_pickup.*) class=truck ;;
    *) class=car ;;
  esac
  install -m 644 "$file" "$cad/$class"
done
make renders CAD="$cad" RENDERS="$work/renders" ARGS='--random 240 --elevations=-10:90 --size 192x144 --orient-with none --vehicles'

mkdir -p "$work/packages"
for package in lomiri-wallpapers-{16,20}.04 opencv-doc sweethome3d-furniture; do
  (cd "$work/packages" && { test -d $package || { apt-get download $package && dpkg-deb -x ${package}_*.deb $package; }; })
done
.venv/bin/python recipe/backgrounds.py "$work/packages" "$work/backgrounds"

# Every other stock photo is a background. The rest are kept for testing.
stock=("$assets"/photos/no-vehicle/*.jpg)
for ((number = 0; number < ${#stock[@]}; number += 2)); do install -m 644 "${stock[number]}" "$work/backgrounds/photos"; done

held_out=$(printf -- "--hold-out '%s' " mini_countryman renault_scenic kiri_86 scopia_{truck,coach,bicycle,scooter} \
  'car/*-0-03[0-2]' 'van/*-0-007' 'truck/*-0-009' 'bus/*-0-011' 'bicycle/*-0-013' 'motorcycle/*-0-015')
train() { make train RENDERS="$work/renders" MODEL="$work/vehicles.h5" ARGS="$held_out $*"; }

# The encoder starts from the first release's, which that commit's recipe made.
git show 3446914:predict/vehicles.h5 >"$work/released.h5"
train --from "$work/released.h5" --metres --samples 64000 --backgrounds "$work/backgrounds/photos" \
  "--bank 'car/*-0-00?' --bank '*-0-00[0-2]'"
train --detector --samples 22000 --backgrounds "$work/backgrounds"
cp "$work/vehicles.h5" predict/vehicles.h5
