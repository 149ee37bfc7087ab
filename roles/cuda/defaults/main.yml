cuda_toolkit: "{{ stack.cuda }}"
cuda_leaving: "{{ stack.removals.cuda }}"
cuda_homes: "{{ (stack.cuda or stack.removals.cuda).home_prefix }}"
# The directory, such as lib64, by which a toolkit is told from an emptied home.
cuda_libraries: "{{ cuda_leaving.library_dirs[0].removeprefix(cuda_leaving.link ~ '/') }}"
cuda_guards_driver: >-
  {{ stack.manager == 'apt' and not (stack.nvidia_driver and stack.nvidia_driver.mode == 'dkms') }}
