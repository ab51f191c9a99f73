# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the package raises."""


class Error(Exception):
    """An input, a pipeline or a saved file could not be used."""


class PipelineWarning(UserWarning):
    """An element's warning, such as that it runs on the CPU, or a saved line that is cut short."""
