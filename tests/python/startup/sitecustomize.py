"""Makes emu/python act as it does when it is installed: Python then runs its .pth file."""

import site
from pathlib import Path

site.addsitedir(str(Path(__file__).parents[3] / "emu" / "python"))
