description: Pins what a host has, for `adopt`
