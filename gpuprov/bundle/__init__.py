"""Bundles: all that some hosts need for a request, worked out and fetched without those hosts."""
