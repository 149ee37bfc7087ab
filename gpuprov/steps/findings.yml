role-ignored:
  cause: A role has a file, an argument, a handler or a check that has no effect.
  remedy: Correct it, or take it out of the role.
