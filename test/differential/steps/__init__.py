"""The statements that kernels are made of, by the check that they put to the test.

Each step makes the memory that it writes, so steps cannot race with each other. All arithmetic is
unsigned, and no result depends on the order in which work-items run.
"""

from steps import barriers, bounds, divisions, loops, races, uninit

__all__ = ["barriers", "bounds", "divisions", "loops", "races", "uninit"]
