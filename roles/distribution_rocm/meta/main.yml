description: The distribution's own ROCm packages, which a rollback puts back
