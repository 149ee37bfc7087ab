bundle-impossible:
  cause: The request has a part that a bundle cannot carry, such as a secret URL, or one that only a repository could settle.
  remedy: Change that part, or use --download controller.
bundle-incomplete:
  cause: The host needs a file that the bundle lacks. It has changed since the request was written, or was not part of it, or has another --catalog or --signing-key now.
  remedy: Nothing was changed. Write a new request with `bundle --request`, and make a bundle from that.
bundle-mismatch:
  cause: The bundle has no entry, or no single entry, for a host of this name or with this OS and these GPUs.
  remedy: Leave the host out with --limit, or make a bundle that includes it.
source-unbundled:
  cause: The host has a source that only it can read, such as a DVD or a subscription. What no other source has is left for the host to find there.
  remedy: Keep that source within the host's reach when the bundle is applied.
no-way-back:
  cause: The change takes away packages that the bundle does not have. Neither a rollback nor the restore after a failed change can bring them back from it.
  remedy: Make the bundle from a new request and without --no-rollback, or keep the bundle that they came from for `rollback --bundle`.
