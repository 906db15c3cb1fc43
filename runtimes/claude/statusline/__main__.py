"""What `setup claude --statusline` has Claude Code run: `python -m <this package> STATE_FOLDER`."""

import os
import sys

from .program import print_line

print_line(sys.argv[1])
os._exit(0)  # Python's own shutdown would take a tenth of the time
