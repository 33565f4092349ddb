"""What clients and the broker say to each other, and how a client connects."""
