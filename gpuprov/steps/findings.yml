role-ignored:
  cause: A role has a file, an argument, a handler or a check that has no effect.
  remedy: Correct it, or take it out of the role.
role-refused:
  cause: A role's assert or fail has stopped the host, or one of its tasks cannot succeed there.
  remedy: Mend what the message names, on the host or in the role, or leave the task out with `when`.
