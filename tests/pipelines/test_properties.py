# SPDX-License-Identifier: LGPL-2.1-or-later
"""What gst-inspect tells of each property, and that GstController drives the numeric ones."""

import re

import pytest

NUMBERS = {"gint", "guint", "gint64", "guint64", "gfloat", "gdouble"}
# A unit, or the word that tells what kind of pure number it is.
UNIT = re.compile(
    r"\b(pixels?|metres|(nano)?seconds|stops|steps|levels|degrees|how many|so many|number of|rounds"
    r"|share|factor|weight|0xAARRGGBB|from 0 to 1|no unit)\b",
    re.IGNORECASE,
)


def test_each_says_its_unit_and_when_it_may_change(gst, properties_of, element):
    from gi.repository import GObject

    when = gst.PARAM_MUTABLE_READY | gst.PARAM_MUTABLE_PAUSED | gst.PARAM_MUTABLE_PLAYING
    specs = properties_of(element).values()
    writable = [spec for spec in specs if spec.flags & GObject.ParamFlags.WRITABLE]
    numbers = [spec for spec in specs if spec.value_type.name in NUMBERS]
    assert [spec.name for spec in specs if not spec.nick or not spec.blurb] == []
    assert [spec.name for spec in writable if not spec.flags & when] == []
    assert {spec.name for spec in numbers if not UNIT.search(spec.blurb)} <= {"cuda-device-id"}


def test_a_new_element_has_the_stated_defaults(gst, properties_of, element):
    instance = gst.ElementFactory.make(element)
    for name, spec in properties_of(element).items():
        if spec.value_type.name != "GstFraction":
            assert instance.get_property(name) == spec.default_value, name


@pytest.fixture
def control(gst):
    """control(element, name, first, then) gives its values on the first and on later frames."""
    import gi

    gi.require_version("GstController", "1.0")
    from gi.repository import GstController

    def bind(instance, name, first, then):
        source = GstController.InterpolationControlSource(mode="none")
        source.set(0, first)
        source.set(1, then)
        binding = GstController.DirectControlBinding.new_absolute(instance, name, source)
        assert instance.add_control_binding(binding), name

    return bind


def play(gst, pipeline):
    """Returns the structures of its element messages."""
    ends = gst.MessageType.EOS | gst.MessageType.ERROR
    bus, structures = pipeline.get_bus(), []
    pipeline.set_state(gst.State.PLAYING)
    while True:
        message = bus.timed_pop_filtered(60 * gst.SECOND, ends | gst.MessageType.ELEMENT)
        if message.type & ends:
            break
        structures.append(message.get_structure().copy())
    pipeline.set_state(gst.State.NULL)
    assert message.type == gst.MessageType.EOS, message.parse_error()
    return structures


SOURCE = "videotestsrc num-buffers=3 pattern=snow ! video/x-raw,width=160,height=120"


@pytest.mark.parametrize(
    "algorithm", ["superpixel", "sift", "match", "flip", "saliency", "stabilize", "reframe"]
)
def test_every_number_can_be_controlled(gst, properties_of, control, algorithm):
    before = {"match": "cudasift !", "reframe": "cudasaliency !"}.get(algorithm, "")
    pipeline = gst.parse_launch(f"{SOURCE} ! {before} cuda{algorithm} name=it ! fakesink")
    instance, wanted = pipeline.get_by_name("it"), {}
    for name, spec in properties_of(f"cuda{algorithm}").items():
        if spec.value_type.name in NUMBERS and spec.flags & gst.PARAM_MUTABLE_PLAYING:
            start = spec.default_value
            step = 1 if isinstance(start, int) else abs(start) / 10 or 0.1
            wanted[name] = start + step if start + step <= spec.maximum else start - step
            control(instance, name, start, wanted[name])
    play(gst, pipeline)
    assert {name: instance.get_property(name) for name in wanted} == pytest.approx(wanted)


def test_a_controlled_value_counts_for_its_own_frame(gst, control):
    pipeline = gst.parse_launch(f"{SOURCE} ! cudasift name=it post-messages=true ! fakesink")
    control(pipeline.get_by_name("it"), "max-features", 5, 9)
    assert [result.get_value("count") for result in play(gst, pipeline)] == [5, 9, 9]
