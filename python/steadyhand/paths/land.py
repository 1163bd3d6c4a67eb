"""Which cells are land: by the global-land-mask package, or by the user's picture."""

import zipfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from steadyhand.errors import InputError
from steadyhand.paths.grid import Grid

PROBES = np.array([(row, column) for row in (-1 / 3, 0, 1 / 3) for column in (-1 / 3, 0, 1 / 3)])


def _probes(grid: Grid) -> np.ndarray:
    return grid.points(grid.all_cells()[:, :, None] + PROBES)


def world_land(grid: Grid) -> np.ndarray:
    """Importing the package unpacks a gigabyte, so its rows are streamed from its file, and few are kept."""
    package = find_spec("global_land_mask")
    assert package and package.origin
    lon, lat = np.nan_to_num(_probes(grid), posinf=0).reshape(-1, 2).T
    sea = np.empty(len(lon), bool)
    path = Path(package.origin).with_name("globe_combined_mask_compressed.npz")
    with zipfile.ZipFile(path) as archive, archive.open("mask.npy") as file:
        np.lib.format.read_magic(file)
        (height, width), _, _ = np.lib.format.read_array_header_1_0(file)
        rows = ((90 - lat) / 180 * height).astype(int).clip(0, height - 1)
        columns, order = ((lon + 180) / 360 * width).astype(int) % width, rows.argsort()
        for probes in np.split(order, np.bincount(rows).cumsum()[:-1]):
            sea[probes] = np.frombuffer(file.read(width), bool)[columns[probes]]
    return sea.reshape(*grid.shape, -1).mean(2) < 0.5


def _shades(image: Image.Image) -> np.ndarray:
    """What is transparent is dark."""
    if image.mode[0] in "IF":  # one channel, of more than eight bits
        return np.asarray(image)
    return np.asarray(
        Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA")).convert("L")
    )


class Picture:
    """Light is land, or whatever stands in the way. `extent` is its left, right, bottom and top edge.

    Without one, x and y count its pixels from the top left.
    """

    def __init__(self, path: Path, extent: Sequence[float] | None) -> None:
        try:
            with Image.open(path) as image:
                shades = _shades(ImageOps.exif_transpose(image))
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise InputError(f"{path} could not be read as a picture ({error}). Use a PNG or JPEG.") from None
        self.path, self.in_pixels = path, extent is None
        self.land = shades > (float(shades.min()) + float(shades.max())) / 2
        height, width = self.land.shape
        self.edges = np.array((-0.5, width - 0.5, height - 0.5, -0.5) if extent is None else extent, float)
        if (
            self.edges.shape != (4,)
            or not np.isfinite(self.edges).all()
            or not np.diff(self.edges)[::2].all()
        ):
            raise InputError(
                "--map-extent needs four numbers: the picture's left, right, bottom and top edge."
            )

    def _shares(self, points: np.ndarray, geographic: bool) -> np.ndarray:
        """From 0 to 1, rightward and downward."""
        (left, right, bottom, top), (x, y) = self.edges, np.moveaxis(points, -1, 0)
        if geographic:  # the picture may lie over the date line
            right += 360 * (right < left)
            x = (x - (middle := (left + right) / 2) + 180) % 360 - 180 + middle
        return np.stack([(x - left) / (right - left), (y - top) / (bottom - top)], -1)

    def require_under(self, points: np.ndarray, geographic: bool) -> None:
        shares = self._shares(points, geographic)
        outside = ((shares < 0) | (shares > 1)).any(1).mean() > 0.5
        if outside or (self.in_pixels and (geographic or np.ptp(shares, axis=0).max() < 0.1)):
            raise InputError(
                f"The tracks, from {points.min(0).round(3)} to {points.max(0).round(3)}, do not match "
                f"{self.path}. Say where its edges lie with --map-extent LEFT,RIGHT,BOTTOM,TOP."
            )

    def on(self, grid: Grid) -> np.ndarray:
        """Beyond its edges, the nearest pixel counts. Any land makes a cell land, so that walls show."""
        size = np.array(self.land.shape[::-1])
        shares = self._shares(_probes(grid), bool(grid.plane.centre))
        pixels = (np.nan_to_num(shares) * size).clip(0, size - 1).astype(int)
        return self.land[pixels[..., 1], pixels[..., 0]].any(2)
