"""From a request and a host's facts to a Stack, or to the reasons that there is none."""
