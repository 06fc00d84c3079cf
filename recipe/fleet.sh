#!/usr/bin/env bash
# Renders 148 vehicles of six classes, and gathers backgrounds from Debian 12. Run it again to resume.
set -euo pipefail
assets=$(realpath "${1:-$SVP_ASSETS}")
cd "$(dirname "$0")/.."
work=${WORK:-data/fleet}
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
