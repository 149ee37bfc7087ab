shell-differs:
  cause: An account's own shell finds another compiler or library than the checks found, or none.
  remedy: >-
    Look for PATH and LD_LIBRARY_PATH in that account's start-up files, such as ~/.bashrc, and in /etc/environment.
    gpuprov edits none of them.
