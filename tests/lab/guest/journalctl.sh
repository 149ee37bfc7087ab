#!/bin/sh
# What the unit named by --unit has printed.
for word; do
    case $word in --unit=*) unit=${word#*=} && exec cat "/run/lab/units/${unit%.service}.service.journal" ;; esac
done
