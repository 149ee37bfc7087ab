# The official image of each system. UBI is RHEL's.
ubuntu18.04: docker.io/library/ubuntu:18.04
ubuntu20.04: docker.io/library/ubuntu:20.04
ubuntu22.04: docker.io/library/ubuntu:22.04
ubuntu24.04: docker.io/library/ubuntu:24.04
ubuntu26.04: docker.io/library/ubuntu:26.04
debian12: docker.io/library/debian:12
debian13: docker.io/library/debian:13
ubi9: registry.access.redhat.com/ubi9/ubi:latest
rhel9: registry.access.redhat.com/ubi9/ubi:latest
ubi10: registry.access.redhat.com/ubi10/ubi:latest
rhel10: registry.access.redhat.com/ubi10/ubi:latest
