"""Many small captioned pictures on one page."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont, ImageOps

CAPTION_HEIGHT = 22
GAP = 6
PAPER, INK = (255, 255, 255), (40, 40, 40)


def tile(cells: Sequence[tuple[Image.Image, str]], columns: int, size: tuple[int, int]) -> Image.Image:
    """Lay out (picture, caption) pairs row by row, each picture fitted to `size`."""
    columns = min(columns, len(cells))
    step_x, step_y = size[0] + GAP, size[1] + CAPTION_HEIGHT + GAP
    rows = -(-len(cells) // columns)
    sheet = Image.new("RGB", (columns * step_x + GAP, rows * step_y + GAP), PAPER)
    font = ImageFont.load_default(13)
    for index, (picture, caption) in enumerate(cells):
        cell = Image.new("RGB", (size[0], size[1] + CAPTION_HEIGHT), PAPER)
        cell.paste(ImageOps.pad(picture.convert("RGB"), size, color=PAPER))
        ImageDraw.Draw(cell).text((2, size[1] + 3), caption, INK, font)
        sheet.paste(cell, (GAP + index % columns * step_x, GAP + index // columns * step_y))
    return sheet
