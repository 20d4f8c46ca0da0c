import sys

from hearts_env.cli.main import main

sys.exit(main())
