# SPDX-License-Identifier: LGPL-2.1-or-later
"""Serves an MJPEG AVI file as H.264 on a free loopback port, and prints the address."""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtsp", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

# Without clocksync so short a stream can end before the client listens, who then waits for ever.
VIDEO = (
    f'filesrc location="{sys.argv[1]}" ! avidemux ! jpegdec'
    " ! x264enc tune=zerolatency speed-preset=ultrafast threads=1 ! clocksync ! rtph264pay"
)
SOUND = "audiotestsrc num-buffers=20 ! clocksync ! rtpL16pay"
STREAMS = {
    "/pan": f"{VIDEO} name=pay0",
    "/pan-with-sound": f"{SOUND} name=pay0 {VIDEO} name=pay1",
}

Gst.init(None)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
for path, description in STREAMS.items():
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(f"( {description} )")
    # UDP would lose packets on a busy machine.
    factory.set_protocols(GstRtsp.RTSPLowerTrans.TCP)
    server.get_mount_points().add_factory(path, factory)
server.attach(None)
print(f"rtsp://127.0.0.1:{server.get_bound_port()}/pan", flush=True)
GLib.MainLoop().run()
