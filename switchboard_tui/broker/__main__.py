from switchboard_tui.protocol.daemon import load_asyncio_without_tls, take_over

home, listener = take_over()
load_asyncio_without_tls()

from switchboard_tui.broker.serving.server import main  # noqa: E402  (whoever started us waits for the fork alone)

main(home, listener)
