# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Itti-Koch model in float64, step by step, with none of the library's shortcuts.

Itti, Koch and Niebur (1998), with the normalisation of Itti and Koch (2001) at iLab's defaults.
"""

from dataclasses import dataclass

import numpy as np

B5 = np.array([1, 4, 6, 4, 1]) / 16
B9 = np.array([1, 8, 28, 56, 70, 56, 28, 8, 1]) / 256
PAIRS = [(2, 5), (2, 6), (3, 6), (3, 7), (4, 7), (4, 8)]
# Pyramids come in this order: RG, BY, 4 orientations, 4 motions, intensity, flicker.
ORIENTATIONS = range(2, 6)
CHANNELS = [(0, 2), (2, 6), (6, 10), (10, 11), (11, 12)]
WEIGHTS = np.array([1 / 12, 1 / 24, 1 / 24, 1 / 6, 1 / 6])


def filter_rows(image, taps):
    """Clean borders: taps outside are dropped, and the rest make up for them."""
    size, radius = len(image), len(taps) // 2
    padded = np.pad(image, ((radius, radius), (0, 0)))
    inside = np.pad(np.ones(size), radius)
    total = sum(tap * padded[i : i + size] for i, tap in enumerate(taps))
    used = sum(tap * inside[i : i + size] for i, tap in enumerate(taps))
    return total * (taps.sum() / used)[:, None]


def blur(image, taps):
    return filter_rows(filter_rows(image, taps).T, taps).T


def halve(image, taps):
    height, width = (max(side // 2, 1) for side in image.shape)
    return filter_rows(filter_rows(image, taps)[::2][:height].T, taps)[::2][:width].T


def pyramid(image, taps):
    levels = [image]
    for _ in range(8):
        levels.append(halve(levels[-1], taps))
    return levels


def fade(image, length):
    length = min(length, min(image.shape) // 2)
    image = image.copy()
    for k in range(1, length + 1):
        for line in (image[k - 1], image[-k], image[:, k - 1], image[:, -k]):
            line *= k / (length + 1)
    return image


def opponent_colours(rgb):
    total = rgb.sum(2)
    scale = np.where(total / 3 < 25.5, 0, 255 / np.maximum(total, 1))
    r, g, b = (rgb[..., i] * scale for i in range(3))
    red, green, blue = r - (g + b) / 2, g - (r + b) / 2, b - (r + g) / 2
    yellow = -2 * (blue + abs(r - g))
    red, green, blue, yellow = np.clip([red, green, blue, yellow], 0, 255)
    return red - green, blue - yellow


def oriented_energy(level, degrees):
    band = level - blur(level, B9)
    y, x = np.indices(level.shape)
    phi = np.radians(degrees + 90)
    phase = 2.6 * (x * np.cos(phi) + y * np.sin(phi))
    return fade(np.hypot(blur(band * np.cos(phase), B9), blur(band * np.sin(phase), B9)), 5)


def shift(image, dx, dy):
    height, width = image.shape
    return np.pad(image, 1)[1 - dy : 1 - dy + height, 1 - dx : 1 - dx + width]


def motion(now, before, dx, dy):
    response = now * shift(before, dx, dy) - before * shift(now, dx, dy)
    return np.where(response < 3, 0, response)


def feature_pyramids(frames, interval):
    """The twelve pyramids of the last frame, as dictionaries of levels 2 to 8."""
    intensities = [frame.mean(2) for frame in frames]
    afterimage = intensities[0]
    for intensity in intensities[1:-1]:
        afterimage = afterimage + min(interval / 0.03, 1) * (intensity - afterimage)

    now, smooth = pyramid(intensities[-1], B5), pyramid(intensities[-1], B9)
    before = pyramid(intensities[-2], B5) if len(frames) > 1 else now
    colours = [pyramid(colour, B5) for colour in opponent_colours(frames[-1])]
    flicker = pyramid(abs(intensities[-1] - afterimage), B5)
    return {
        i: np.array(
            [colour[i] for colour in colours]
            + [oriented_energy(smooth[i], degrees) for degrees in (0, 45, 90, 135)]
            + [motion(now[i], before[i], *step) for step in ((1, 0), (0, -1), (-1, 0), (0, 1))]
            + [now[i], flicker[i]]
        )
        for i in range(2, 9)
    }


def contrast(levels, index, centre_level, surround_level):
    centre, surround = levels[centre_level][index], levels[surround_level][index]
    rows, columns = (
        np.minimum(np.arange(fine) // (fine // coarse), coarse - 1)
        for fine, coarse in zip(centre.shape, surround.shape, strict=True)
    )
    difference = centre - surround[np.ix_(rows, columns)]
    result = np.maximum(difference, 0) if index in ORIENTATIONS else abs(difference)
    result = fade(result, max(result.shape) // 20)
    for _ in range(4 - centre_level):
        result = halve(result, B9)
    return result


def stretch(image, top):
    span = np.ptp(image)
    return np.zeros_like(image) if span < 0.001 else (image - image.min()) * top / span


def gaussian(shape, percent, gain):
    sigma = max(shape) * percent / 100
    radius, widest = int(3.0349 * sigma), min(shape) // 2 - 1
    if widest > 0:
        radius = min(radius, widest)
    offsets = np.arange(-radius, radius + 1)
    return gain / (sigma * np.sqrt(2 * np.pi)) * np.exp(-(offsets**2) / (2 * sigma**2))


def enlarge_rows(image, size):
    """Bilinearly, with both grids covering the same area."""
    places = (np.arange(size) + 0.5) * len(image) / size - 0.5
    return np.array([np.interp(places, np.arange(len(image)), column) for column in image.T]).T


def excite(image, kernel):
    small = halve(halve(image, B9), B9)
    height, width = small.shape
    padded = np.pad(small, [(side // 2, side // 2) for side in kernel.shape])
    spread = sum(
        weight * padded[j : j + height, i : i + width]
        for (j, i), weight in np.ndenumerate(kernel[::-1, ::-1])
    )
    factors = np.clip(spread + 1, 1, 1.25)
    return image * enlarge_rows(enlarge_rows(factors, image.shape[0]).T, image.shape[1]).T


def maxnorm(image, top):
    image = stretch(image, top)
    inner = image[1:-1, 1:-1]
    neighbours = np.maximum.reduce(
        [image[:-2, 1:-1], image[2:, 1:-1], image[1:-1, :-2], image[1:-1, 2:]]
    )
    peaks = inner[(inner >= top / 10) & (inner >= neighbours)]
    if len(peaks) == 0:
        return image
    return image * (top if len(peaks) == 1 else top - peaks.mean()) ** 2


@dataclass
class Normalization:
    kind: str = "fancy"
    iterations: int = 5
    weakness: float = 1
    long_range: np.ndarray | None = None

    def apply(self, image, top=None):
        image = np.maximum(image, 0)
        if self.kind == "maxnorm":
            return maxnorm(image, top or 10)
        if top:
            image = stretch(image, top)
        excitation = gaussian(image.shape, 2, 0.5 * self.weakness)
        inhibition = gaussian(image.shape, 25, 1.5 * self.weakness)
        for _ in range(self.iterations if self.kind == "fancy" else 0):
            if self.long_range is not None:
                image = excite(image, self.long_range)
            change = blur(image, excitation) - blur(image, inhibition) - 0.02 * image.max()
            image = np.maximum(image + change, 0)
        return image


def stages(frames, interval, normalization):
    """Every stage for the last of the RGB frames, as [maps, height, width] by name."""
    levels = feature_pyramids(np.asarray(frames, np.float64), interval)
    out = {f"level-{i}": maps for i, maps in levels.items()}

    def tier(name, maps, top=None, untouched=()):
        out[name] = np.array(maps)
        out[f"normalised-{name}"] = np.array(
            [m if i in untouched else normalization.apply(m, top) for i, m in enumerate(maps)]
        )
        return out[f"normalised-{name}"]

    maps = tier("contrasts", [contrast(levels, i, *pair) for i in range(12) for pair in PAIRS], 10)
    maps = tier("pyramids", [maps[i : i + 6].sum(0) for i in range(0, 72, 6)], untouched=(0, 1))
    maps = tier("channels", [maps[a:b].sum(0) for a, b in CHANNELS], untouched=(3, 4))
    tier("saliency", [np.tensordot(WEIGHTS, maps, 1)], 2)
    return out
