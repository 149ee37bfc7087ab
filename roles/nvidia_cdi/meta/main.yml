description: CDI files that follow NVIDIA's driver
dependencies: [nvidia_gpus]
