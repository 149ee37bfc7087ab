"""What AMD's and NVIDIA's software asks of a host, and what a host has of it."""
