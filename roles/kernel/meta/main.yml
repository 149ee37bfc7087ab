description: A new kernel with the GPU drivers' modules, and a hold on the kernel
