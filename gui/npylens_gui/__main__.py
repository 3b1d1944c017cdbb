from npylens_gui.app import main

raise SystemExit(main())
