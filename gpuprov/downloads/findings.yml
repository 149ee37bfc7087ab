cache-failed:
  cause: The controller's cache cannot be written, or its disk is full.
  remedy: Free space there, or set XDG_CACHE_HOME to a directory on a larger disk.
index-cached:
  cause: A repository did not answer the controller, which used the key or index that it had cached. The host checks its signature as always.
  remedy: It matters only if the repository has changed since.
