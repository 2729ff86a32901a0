import sys

from grove_webhook.main import main

sys.exit(main())
