amdgpu: "{{ stack.amd_driver }}"
amdgpu_leaving: "{{ stack.removals.amd_driver }}"
amdgpu_firmware: "{{ 'firmware-amd-graphics' if 'firmware-amd-graphics' in facts.packages else 'linux-firmware' }}"
amdgpu_devices: [/dev/kfd]
