"""What the controller fetches for its hosts: indexes, packages and wheels, each once."""
