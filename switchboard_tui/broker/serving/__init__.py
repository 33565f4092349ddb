"""How clients reach the broker, and what it sends them unasked."""
