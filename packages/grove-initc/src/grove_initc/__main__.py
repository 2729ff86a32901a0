import sys

from grove_initc.main import main

sys.exit(main())
