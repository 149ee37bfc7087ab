#!/bin/sh
# What amd-smi-lib's maintainer scripts change outside the package. Set by the package: ACTION.
# The real ones run pip, which may go to the network; this only leaves what pip would.
library=/usr/local/lib/python3/dist-packages/amdsmi
daily=/etc/cron.daily/logrotate hourly=/etc/cron.hourly/logrotate
if [ "$ACTION" = install ]; then
    if command -v python3 >/dev/null; then mkdir -p $library && : >$library/__init__.py; fi
    mkdir -p /var/log/amd_smi_lib && chmod a+rw /var/log/amd_smi_lib
    if [ -f $daily ] && [ -d /etc/cron.hourly ]; then mv $daily $hourly; fi
else
    rm -rf $library /var/log/amd_smi_lib
    if [ -f $hourly ]; then mv $hourly $daily; fi
fi
