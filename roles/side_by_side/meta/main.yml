description: The releases beside the default one, and a cuDNN for each CUDA toolkit
