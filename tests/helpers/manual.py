"""The commands and settings of the manual, so that tests run them as they are written."""

import re
from textwrap import dedent

from support import ROOT


def section(page, heading):
    """The text under a heading, up to the next one."""
    text = (ROOT / "docs" / page).read_text()
    return re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^#|\Z)", text, re.M | re.S)[1]


def code_blocks(page, heading):
    return [dedent(block) for block in re.findall(r"(?:^    .*\n)+", section(page, heading), re.M)]
