"""The formats of `status` for other programs and for people away from a terminal."""
