from voxgender.cli import main

raise SystemExit(main())
