"""Names for ranges of azimuth. Left and right are the driver's."""

from viewpoint.geometry.angles import azimuth_bin

SIDES = ("front", "front-left", "left", "rear-left", "rear", "rear-right", "right", "front-right")


def side_name(azimuth: float) -> str:
    return SIDES[int(azimuth_bin(azimuth, len(SIDES)))]


def bin_names(count: int) -> list[str]:
    """After the azimuths at their centres."""
    return [f"azimuth-{round(360 * number / count):03}" for number in range(count)]
