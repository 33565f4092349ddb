from switchboard_tui.protocol.daemon import take_over

home, listener = take_over()

from switchboard_tui.broker.serving.server import main  # noqa: E402  (whoever started us waits for the fork alone)

main(home, listener)
