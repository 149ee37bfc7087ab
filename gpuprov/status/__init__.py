"""What is on a host, and what is wrong with it."""
