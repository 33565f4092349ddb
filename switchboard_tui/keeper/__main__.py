from switchboard_tui.protocol.daemon import take_over

home, listener = take_over()

from switchboard_tui.keeper.keeper import Keeper  # noqa: E402  (whoever started us waits for the fork alone)

Keeper(home, listener).run()
