from switchboard_tui.cli.main import main

main()
