# SPDX-License-Identifier: LGPL-2.1-or-later
"""What wins in model=itti."""

import numpy as np
import pytest
from displays import GREY, RED, WHITE, contains, distance, draw, plain, search_display

TARGETS = [(160, 160), (480, 320)]
UPRIGHT, LEVEL = {"size": (6, 40)}, {"size": (40, 6)}
# The other items are 80 pixels away.
NEAR = 24


def assert_wins(result, target):
    assert distance(result, target) <= NEAR
    assert contains(result.regions[0], target)
    assert np.hypot(*(result.winners[0, :2] - target)) <= NEAR


@pytest.mark.parametrize("target", TARGETS)
def test_odd_orientation_wins(analyse, target):
    assert_wins(analyse([search_display(target, LEVEL, UPRIGHT)])[0], target)


@pytest.mark.parametrize("normalization", ["fancy", "maxnorm", "none"])
def test_red_wins_among_equally_bright_grey(analyse, normalization):
    display = search_display(TARGETS[1], {"colour": RED}, {"colour": GREY})
    assert_wins(analyse([display], f"normalization={normalization}")[0], TARGETS[1])


@pytest.mark.parametrize("properties", ["", "smoothing=0 flicker-weight=0"])
def test_moving_bar_wins(analyse, properties):
    x, y = TARGETS[0]
    moved = [{"place": (x + step, y), **UPRIGHT} for step in range(-14, 1, 2)]
    frames = [search_display((x, y), odd, UPRIGHT) for odd in moved]
    assert_wins(analyse(frames, properties)[-1], (x, y))


def test_flickering_patch_wins(analyse):
    frames = [search_display(TARGETS[1], {"colour": colour}, {}) for colour in [GREY, WHITE] * 2]
    assert_wins(analyse(frames, "smoothing=0 motion-weight=0")[-1], TARGETS[1])
    assert_wins(analyse(frames * 2)[-1], TARGETS[1])


def test_weights_choose_the_channel(analyse):
    display = draw(draw(plain(85), TARGETS[0], RED), TARGETS[1], WHITE)
    assert_wins(analyse([display], "colour-weight=0")[0], TARGETS[1])
    assert_wins(analyse([display], "intensity-weight=0 orientation-weight=0")[0], TARGETS[0])


@pytest.mark.parametrize("normalization", ["fancy", "maxnorm", "none"])
def test_flat_frames_give_nothing(analyse, normalization):
    for colour in [(128, 128, 128), (255, 255, 255), (250, 30, 77)]:
        frames = [plain(0, 332, 250) + colour] * 2
        for result in analyse(frames, f"normalization={normalization}"):
            assert result.map.shape == (15, 20) and not result.map.any()
            assert result.regions.shape == (0, 5) and result.winners.shape == (0, 3)
            assert (result.peak, result.peak_x, result.peak_y) == (0, 165.5, 124.5)


def test_attention_moves_on_and_returns(analyse):
    places = [(64, 64), (256, 176)]
    display = draw(draw(plain(0, 320, 240), places[0], WHITE), places[1], (230, 230, 230))
    results = analyse([display] * 24, "normalization=none")
    visits = [np.hypot(*(places - r.winners[0, :2]).T).argmin() for r in results]
    assert visits[0] == 0 and np.count_nonzero(np.diff(visits)) >= 2
    assert all(distance(result, places[0]) <= NEAR for result in results)


def test_long_range_excitation(analyse, launch):
    display = [search_display(TARGETS[0], LEVEL, UPRIGHT)]
    without = analyse(display, "iterations=1")[0].map
    assert not np.allclose(analyse(display, "iterations=1 long-range=true")[0].map, without)
    silent = analyse(display, "iterations=1 long-range=true long-range-kernel=0")[0].map
    assert np.allclose(silent, without, atol=1e-5)

    for kernel in ["1,1", "1,1,1;1;1", "nan", "x"]:
        element = f'cudasaliency backend=cpu long-range=true long-range-kernel="{kernel}"'
        done = launch(f"videotestsrc num-buffers=1 ! {element} ! fakesink", check=False)
        assert done.returncode != 0 and f'kernel "{kernel}"' in done.stdout
