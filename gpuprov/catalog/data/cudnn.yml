# The cuDNN builds that have been seen, as VERSION+CUDA. The repository's index has the last word.
# `ml/` is the machine-learning repository. `also` gives further toolkits that a build serves.
cudnn:
  7.3.1.20+10.0: {repos: ml/ubuntu1804, evidence: "third-party scripts"}
  7.4.1.5+10.0: {repos: ml/ubuntu1804, evidence: "tensorflow/docs"}
  7.4.2.24+10.0: {repos: ml/ubuntu1804, evidence: "third-party scripts"}
  7.5.0.56+10.0: {repos: ml/ubuntu1804, evidence: "third-party scripts"}
  7.5.1.10+10.0: {repos: ml/ubuntu1804, unconfirmed: repos, evidence: "NVIDIA's listing for Ubuntu 16.04"}
  7.6.0.64+10.0: {repos: ml/ubuntu1804, evidence: &images "NVIDIA's container images"}
  7.6.1.34+10.0: {repos: ml/ubuntu1804, evidence: *images}
  7.6.2.24+10.0: {repos: ml/ubuntu1804, evidence: *images}
  7.6.3.30+10.0: {repos: ml/ubuntu1804, evidence: *images}
  7.6.4.38+10.0: {repos: ml/ubuntu1804, evidence: *images}
  7.6.5.32+10.0: {repos: ml/ubuntu1804, evidence: *images}
  7.5.0.56+10.1: {repos: ml/ubuntu1804, unconfirmed: repos, evidence: "NVIDIA's listing for Ubuntu 16.04"}
  7.5.1.10+10.1: {repos: ml/ubuntu1804, evidence: "third-party scripts"}
  7.6.0.64+10.1: {repos: ml/ubuntu1804, evidence: *images}
  7.6.1.34+10.1: {repos: ml/ubuntu1804, evidence: *images}
  7.6.2.24+10.1: {repos: ml/ubuntu1804, evidence: *images}
  7.6.3.30+10.1: {repos: ml/ubuntu1804, evidence: *images}
  7.6.4.38+10.1: {repos: ml/ubuntu1804, evidence: *images}
  7.6.5.32+10.1: {repos: ml/ubuntu1804 ml/rhel8, evidence: *images}
  8.0.2.39+10.1: {repos: ml/ubuntu1804 ml/rhel8, evidence: *images}
  8.0.4.30+10.1: {repos: ml/ubuntu1804 ml/rhel8, evidence: *images}
  8.0.5.39+10.1: {repos: ubuntu1804 rhel8 ml/ubuntu1804 ml/rhel8, evidence: *images}
  7.6.5.32+10.2: {repos: ml/ubuntu1804, evidence: *images}
  7.6.5.33+10.2: {repos: ml/rhel8, evidence: *images}
  8.0.2.39+10.2: {repos: ml/ubuntu1804 ml/rhel8, evidence: *images}
  8.0.3.33+10.2: {repos: ml/ubuntu1804, evidence: "third-party scripts"}
  8.0.4.30+10.2: {repos: ml/ubuntu1804 ml/rhel8, evidence: *images}
  8.0.5.39+10.2: {repos: ubuntu1804 rhel8 ml/ubuntu1804 ml/rhel8, evidence: *images}
  8.1.0.77+10.2: {repos: ubuntu1804 rhel8, evidence: *images}
  8.1.1.33+10.2: {repos: ubuntu1804 rhel8, evidence: *images}
  8.2.0.53+10.2: {repos: ubuntu1804 rhel8, evidence: *images}
  8.2.2.26+10.2: {repos: ubuntu1804 rhel8, evidence: *images}
  8.2.4.15+10.2: {repos: ubuntu1804 rhel8, evidence: *images}
  8.4.0.27+10.2: {repos: ubuntu1804 rhel8, evidence: *images}
  8.5.0.96+10.2: {repos: ubuntu1804 rhel8, evidence: *images}
  8.6.0.163+10.2: {repos: ubuntu1804 rhel8, evidence: *images}
  8.7.0.84+10.2: {repos: ubuntu1804, evidence: "googlecolab/backend-info"}
  8.0.2.39+11.0: {repos: ml/ubuntu1804 ml/rhel8, evidence: *images}
  8.0.3.33+11.0: {repos: ml/ubuntu1804, evidence: "third-party scripts"}
  8.0.4.30+11.0: {repos: ml/ubuntu1804 ml/rhel8, evidence: *images}
  8.0.5.39+11.0: {repos: ubuntu1804 ubuntu2004 rhel8, evidence: *images}
  8.0.4.30+11.1: {repos: ml/ubuntu1804 ml/rhel8, evidence: *images}
  8.0.5.39+11.1: {repos: ubuntu1804 ubuntu2004 rhel8, evidence: *images}
  8.1.0.77+11.2: {repos: ubuntu1804 ubuntu2004 rhel8, evidence: *images}
  8.1.1.33+11.2: {repos: ubuntu1804 ubuntu2004 rhel8, also: 11.0..11.2, evidence: "NixOS/nixpkgs#215578"}
  8.2.0.53+11.3: {repos: ubuntu1804 ubuntu2004 rhel8, evidence: *images}
  8.2.1.32+11.3: {repos: ubuntu2004 rhel8, evidence: *images}
  8.2.2.26+11.4: {repos: ubuntu1804 ubuntu2004 rhel8, evidence: *images}
  8.2.4.15+11.4: {repos: ubuntu1804 ubuntu2004 rhel8, evidence: *images}
  8.3.0.98+11.5: {repos: ubuntu2004, evidence: "SwissDataScienceCenter/renkulab-docker#224"}
  8.3.1.22+11.5: {repos: ubuntu1804 ubuntu2004 rhel8, evidence: *images}
  8.3.2.44+11.5: {repos: ubuntu2004, evidence: "SwissDataScienceCenter/renkulab-docker#224"}
  8.3.3.40+11.5: {repos: ubuntu1804 ubuntu2004 rhel8, evidence: *images}
  8.4.0.27+11.6: {repos: ubuntu1804 ubuntu2004 rhel8, evidence: *images}
  8.5.0.96+11.7: {repos: ubuntu1804 ubuntu2004 ubuntu2204 rhel8, evidence: *images}
  8.6.0.163+11.8: {repos: ubuntu1804 ubuntu2004 ubuntu2204 rhel8, evidence: *images}
  8.7.0.84+11.8: {repos: ubuntu2004 ubuntu2204 rhel8, evidence: *images}
  8.9.0.131+11.8: {repos: ubuntu2004 ubuntu2204 rhel8 rhel9, also: 11, evidence: "cuDNN 8.9 support matrix"}
  8.9.6.50+11.8: {repos: ubuntu2004 ubuntu2204 rhel8, also: 11, evidence: "cuDNN 8.9 support matrix"}
  8.9.7.29+11.8: {repos: ubuntu2004 ubuntu2204, also: 11, evidence: "cuDNN 8.9 support matrix"}
  9.0.0.312+12: {repos: ubuntu2004 ubuntu2204 rhel9, evidence: *images}
  9.1.0.70+12: {repos: ubuntu2004 ubuntu2204 rhel9, evidence: *images}
  9.2.1.18+12: {repos: ubuntu2004 ubuntu2204 rhel9, evidence: *images}
  9.3.0.75+12: {repos: ubuntu2004 ubuntu2204 ubuntu2404 rhel9, evidence: *images}
  9.5.0.50+12: {repos: ubuntu2004 ubuntu2204 ubuntu2404 rhel9, evidence: *images}
  9.5.1.17+12: {repos: ubuntu2004 ubuntu2204 ubuntu2404 rhel9, evidence: *images}
  9.7.0.66+12: {repos: ubuntu2004 ubuntu2204 ubuntu2404 rhel9, evidence: *images}
  9.8.0.87+12: {repos: ubuntu2004 ubuntu2204 ubuntu2404 rhel9, evidence: *images}
  9.9.0.52+12: {repos: ubuntu2004 ubuntu2204 ubuntu2404 rhel9, evidence: *images}
  9.10.1.4+12: {repos: debian12, evidence: "third-party scripts"}
  9.10.2.21+12: {repos: ubuntu2004 ubuntu2204 ubuntu2404 rhel9, evidence: *images}
  9.25.0.15+12: {repos: ubuntu2204, evidence: "googlecolab/backend-info"}
  8.8.0.121+12.0: {repos: ubuntu1804 ubuntu2004 ubuntu2204 rhel8 rhel9, evidence: *images}
  8.9.0.131+12.1: {repos: ubuntu2004 ubuntu2204 rhel8 rhel9, evidence: *images}
  8.9.4.25+12.2: {repos: ubuntu2004 ubuntu2204 rhel8 rhel9, also: 12.2..12.9, evidence: "NVIDIA's container images; TensorFlow's tested builds for 12.3"}
  8.9.5.29+12.2: {repos: ubuntu2004 ubuntu2204 rhel8 rhel9, also: 12.2..12.9, evidence: "NVIDIA's container images; TensorFlow's tested builds for 12.3"}
  8.9.6.50+12.2: {repos: ubuntu2004 ubuntu2204 rhel8 rhel9, also: 12.2..12.9, evidence: "NVIDIA's container images; TensorFlow's tested builds for 12.3"}
  8.9.7.29+12.2: {repos: ubuntu2204, also: 12.2..12.9, evidence: "googlecolab/backend-info"}
  9.12.0.46+13: {repos: ubuntu2204 ubuntu2404 rhel9, evidence: *images}
  9.20.0.48+13: {repos: debian12, evidence: "third-party scripts"}
  9.22.0.52+13: {repos: debian12, evidence: "third-party scripts"}
  9.24.1.1+13: {repos: rhel9, evidence: "third-party scripts"}
  9.25.1.1+13: {repos: debian13, evidence: "third-party scripts"}
  9.26.0.51+13: {repos: ubuntu2404 ubuntu2604, evidence: "third-party scripts"}
