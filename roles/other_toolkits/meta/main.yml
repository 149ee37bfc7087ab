description: The further CUDA toolkits that a lock names
