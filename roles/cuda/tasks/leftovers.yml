# No package owns the compiler links that this role makes, so they outlive their toolkit.
- name: Clear away what is left of a removed toolkit
  command:
    test: |
      for link in {{ cuda_homes }}*/nvvm/bin/g[c+][c+]; do
        [ ! -h "$link" ] || [ -e "${link%/nvvm/*}/bin/nvcc" ]
      done
    run: |
      for link in {{ cuda_homes }}*/nvvm/bin/g[c+][c+]; do
        if [ -h "$link" ] && [ ! -e "${link%/nvvm/*}/bin/nvcc" ]; then
          rm -f "$link"
          find "${link%/nvvm/*}" -depth -type d -empty -delete
        fi
      done
