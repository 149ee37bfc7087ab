"""ROCm and AMD's driver."""
