"""What `action.yml` runs."""

import sys

from idlint.github.action import main

sys.exit(main())
