"""Backdrops, and cut-outs of things that are no vehicles, from unpacked Debian packages: backgrounds.py PACKAGES OUT"""

import re
import sys
from pathlib import Path

from furniture import catalogue
from PIL import Image

# Those that show no vehicle.
PHOTOS = {
    "lomiri*/**/{}_by_*.jpg": "Bridge Dragonfly Picture_0B Picture_1A Wine aitzgorri free friends greentock life "
    "picosdeeuropa seeding Kleiber",
    "opencv*/**/examples/**/{}": "plant.jpg basketball1.png board.jpg box_in_scene.png building.jpg chicky_512.png "
    "home.jpg left01.jpg rubberwhale1.png squirrel_cls.jpg stuff.jpg scenetext02.jpg scenetext03.jpg scenetext04.jpg",
}
VEHICLE_NAMES = r"(?i)cycl|bike|toy|car\b|train|truck|scooter"
LEFT_OUT = ("Vehicles", "Bathroom", "Bedroom", "Lights")


def save_photos(packages: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for pattern, names in PHOTOS.items():
        for name in names.split():
            photo = Image.open(min(packages.glob(pattern.format(name)))).convert("RGB")
            photo.thumbnail((720, 720))
            photo.save(folder / f"{Path(name).stem}.jpg")


def save_cut_outs(packages: Path, folder: Path) -> None:
    """The icons of Sweet Home 3D's furniture, plants and people."""
    folder.mkdir(parents=True, exist_ok=True)
    for library, piece in catalogue(packages):
        if re.search(VEHICLE_NAMES, piece["name"]) or piece["category"] in LEFT_OUT:
            continue
        icon = Image.open(library.open(piece["icon"])).convert("RGBA")
        if min((icon := icon.crop(icon.getbbox())).size) >= 24 and icon.getextrema()[3][0] == 0:
            icon.thumbnail((150, 150))
            icon.save(folder / f"{Path(piece['icon']).stem}.webp", quality=60)


if __name__ == "__main__":
    packages, out = map(Path, sys.argv[1:])
    save_photos(packages, out / "photos")
    save_cut_outs(packages, out / "cut-outs")
