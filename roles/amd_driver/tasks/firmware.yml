# Removing AMD's driver has been seen to delete files of the distribution's own firmware package.
# apt needs fresh lists to reinstall it. A failed update is ignored, since it may be one unrelated source.
- name: Restore the distribution's firmware
  command:
    test: |
      { dpkg -L {{ amdgpu_firmware | quote }} || rpm -ql {{ amdgpu_firmware | quote }}; } 2>/dev/null | grep '^/.*/amdgpu/' |
        while read -r file; do [ -e "$file" ] || exit; done
    run: |
      command -v apt-get || exec dnf -y reinstall {{ amdgpu_firmware | quote }}
      apt-get update || :
      apt-get -y -o DPkg::Lock::Timeout=300 install --reinstall {{ amdgpu_firmware | quote }}
