# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fixtures for the tests that drive gst-launch, and the TAP lines that run-tests counts."""

import os
from pathlib import Path

import pytest

tap_lines = []


def pytest_runtest_logreport(report):
    if report.skipped:
        reason = report.longrepr[2].removeprefix("Skipped: ")
        tap_lines.append(f"ok {report.nodeid} # SKIP {reason}")
    elif report.failed:
        tap_lines.append(f"not ok {report.nodeid}")
    elif report.when == "call":
        tap_lines.append(f"ok {report.nodeid}")


def pytest_terminal_summary(terminalreporter):
    for line in tap_lines:
        terminalreporter.write_line(line)


@pytest.fixture(scope="session")
def data_set():
    """data_set("bsds") is that folder of GCV_TEST_DATA. Skips the test if it is not there."""

    def find(name):
        folder = Path(os.environ.get("GCV_TEST_DATA", "")) / name
        if "GCV_TEST_DATA" not in os.environ or not folder.exists():
            pytest.skip(f"needs {name} in GCV_TEST_DATA")
        return folder

    return find
