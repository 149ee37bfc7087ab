description: A module file for each release, for Lmod and Environment Modules
