"""One module for each pane, and for each page that opens over them."""
