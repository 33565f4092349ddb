"""From a request to an order whose turn has come."""
