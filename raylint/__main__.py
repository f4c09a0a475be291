"""`python -m raylint`."""

import sys

from raylint.cli import main

if __name__ == "__main__":
    sys.exit(main())
