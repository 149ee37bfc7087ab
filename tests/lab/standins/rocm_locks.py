"""The releases whose whole graph is known: all that AMD's meta packages lead to, with real versions.

Derived from the copies of AMD's indexes that huggingface/hf-nix keeps for EL8 (bc5c69f and dacf34f).
The debs are given the same graph. Those copies fold a -dev package into its base; which of the two is meant
follows the Depends fields in users' logs. rocm_modern.py explains the notation.
"""

from tests.lab.standins.rocm_releases import table

PACKAGES = table(
    """
amd-smi-lib             24.6.3 25.1.0 25.5.1 26.0.0
comgr                   2.8.0 " 3.0.0
composablekernel-dev    1.1.0
half                    1.12.0
hip-dev                 6.2.41134 6.3.42134 - : hip-runtime-amd hsa-rocr-dev rocm-llvm
hip-dev                 - - 6.4.43484 7.0.51831 : hip-runtime-amd hipcc hsa-rocr-dev rocm-llvm
hip-doc                 6.2.41134 6.3.42134 6.4.43484 7.0.51831 : hip-dev
hip-runtime-amd         6.2.41134 6.3.42134 6.4.43484 7.0.51831 : comgr hsa-rocr rocminfo rocprofiler-register
hip-samples             6.2.41134 6.3.42134 6.4.43484 7.0.51831 : hip-dev hipcc
hipblas+                2.2.0 - : rocblas rocsolver
hipblas+                - 2.3.0 2.4.0 3.0.0 : hipblas-common-dev rocblas rocsolver
hipblas-common-dev      - 1.0.0 " 1.2.0
hipblaslt+              0.8.0 - : hipblas
hipblaslt+              - 0.10.0 - : hipblas-common-dev
hipblaslt+              - - 0.12.1 1.0.0 : hipblas-common-dev roctracer
hipcc                   1.1.1 " - : hip-dev rocm-llvm
hipcc                   - - 1.1.1 : rocm-llvm
hipcub-dev              3.2.1 3.3.0 3.4.0 4.0.0 : rocprim-dev
hipfft+                 1.0.16 1.0.17 1.0.18 1.0.20 : rocfft
hipfort-dev             0.4.0 0.5.1 0.6.0 0.7.0 : hip-runtime-amd
hipify-clang            18.0.0 " 19.0.0 20.0.0
hiprand+                2.11.1 " 2.12.0 3.0.0
hipsolver+              2.2.0 - : rocblas rocsolver rocsparse
hipsolver+              - 2.3.0 2.4.0 3.0.0 : rocblas rocsolver
hipsparse+              3.1.1 3.1.2 3.2.0 4.0.1 : rocsparse
hipsparselt+            0.2.1 0.2.2 0.2.3 - : hipsparse
hipsparselt+            - - - 0.2.4 : hipsparse roctracer
hiptensor+              1.3.0 1.4.0 1.5.0 2.0.0
hsa-amd-aqlprofile      1.0.0.C 1.0.0 " -
hsa-amd-aqlprofile      - - - 1.0.0 : hsa-rocr
hsa-rocr                1.14.0 - : rocprofiler-register
hsa-rocr-dev            1.14.0 - : hsa-rocr hsakmt-roct-dev
hsa-rocr+               - 1.14.0 1.15.0 1.18.0 : rocprofiler-register
hsakmt-roct-dev         20240607.5.7 -
migraphx+               2.10.0 - : half hip-dev hip-runtime-amd miopen-hip rocblas
migraphx+               - 2.11.0 2.12.0 2.13.0 : half hip-dev hip-runtime-amd hipblaslt miopen-hip rocblas
miopen-hip+             3.2.0 - : comgr hip-runtime-amd rocblas rocrand roctracer
miopen-hip+             - 3.3.0 3.4.0 3.5.0 : comgr hip-runtime-amd hipblaslt rocblas rocrand roctracer
mivisionx+              3.0.0 - : half migraphx miopen-hip rocblas rocdecode rocm-hip-runtime rpp
mivisionx+              - 3.1.0 - : half migraphx miopen-hip rocblas rocm-hip-runtime rpp
mivisionx+              - - 3.2.0 3.3.0 : half migraphx miopen-hip openmp-extras-dev openmp-extras-runtime rocblas rocm-hip-runtime rpp
openmp-extras-dev       18.62.0 18.63.0 " 20.70.0 : hsa-rocr-dev openmp-extras-runtime rocm-device-libs rocm-llvm
openmp-extras-runtime   18.62.0 18.63.0 " - : hsa-rocr
openmp-extras-runtime   - - - 20.70.0 : hsa-rocr rocm-device-libs rocm-llvm
rccl+                   2.20.5 2.21.5 2.22.3 2.26.6 : hip-runtime-amd rocm-smi-lib
rocalution+             3.2.1 " 3.2.3 4.0.0 : hip-runtime-amd rocblas rocrand rocsparse
rocblas+                4.2.4 - : hip-runtime-amd
rocblas+                - 4.3.0 4.4.1 5.0.0 : hip-runtime-amd hipblaslt
rocdecode+              0.6.0 - : rocm-hip-runtime
rocfft+                 1.0.30 1.0.31 1.0.32 1.0.34
rocm                    M " " - : migraphx+ mivisionx+ rocm-developer-tools rocm-ml-sdk rocm-opencl-sdk rocm-openmp-sdk rocm-utils rpp+
rocm                    - - - M : half migraphx+ miopen-hip+ mivisionx+ rocm-cmake rocm-developer-tools rocm-hip rocm-llvm rocm-opencl-sdk rocm-openmp rocminfo rpp+
rocm-cmake              0.13.0 0.14.0
rocm-core               M
rocm-dbgapi             0.76.0 0.77.0 0.77.2 0.77.3 : comgr
rocm-debug-agent        2.0.3 " 2.0.4 - : rocm-dbgapi
rocm-debug-agent        - - - 2.1.0 : hsa-rocr rocm-dbgapi
rocm-dev                M - : amd-smi-lib comgr hip-dev hip-doc hip-runtime-amd hip-samples hipcc hipify-clang hsa-amd-aqlprofile hsa-rocr+ hsakmt-roct-dev openmp-extras-dev openmp-extras-runtime rocm-cmake rocm-dbgapi rocm-debug-agent rocm-device-libs rocm-gdb rocm-llvm rocm-opencl+ rocm-opencl-icd-loader rocm-smi-lib rocm-utils rocprofiler+ rocprofiler-plugins rocprofiler-register rocprofiler-sdk rocprofiler-sdk-roctx roctracer+
rocm-dev                - M : amd-smi-lib comgr hip-dev hip-doc hip-runtime-amd hip-samples hipcc hipify-clang hsa-amd-aqlprofile hsa-rocr+ openmp-extras-dev openmp-extras-runtime rocm-cmake rocm-dbgapi rocm-debug-agent rocm-device-libs rocm-gdb rocm-llvm rocm-opencl+ rocm-smi-lib rocm-utils rocprofiler+ rocprofiler-plugins rocprofiler-register rocprofiler-sdk rocprofiler-sdk-roctx roctracer+
rocm-developer-tools    M " - : amd-smi-lib hsa-amd-aqlprofile rocm-dbgapi rocm-debug-agent rocm-gdb rocm-language-runtime rocm-smi-lib rocprofiler+ rocprofiler-plugins rocprofiler-register rocprofiler-sdk rocprofiler-sdk-roctx roctracer+
rocm-developer-tools    - - M : amd-smi-lib hsa-amd-aqlprofile rocm-dbgapi rocm-debug-agent rocm-gdb rocm-language-runtime rocm-smi-lib rocprofiler+ rocprofiler-compute rocprofiler-plugins rocprofiler-register rocprofiler-sdk rocprofiler-sdk-roctx rocprofiler-systems roctracer+
rocm-device-libs        1.0.0
rocm-gdb                14.2 15.2 -
rocm-gdb                - - 15.2 16.3 : rocm-dbgapi
rocm-hip                - - - M : comgr composablekernel-dev hip-doc hip-runtime-amd hip-samples hipblas+ hipblas-common-dev hipblaslt+ hipcc hipcub-dev hipfft+ hipfort-dev hipify-clang hiprand+ hipsolver+ hipsparse+ hipsparselt+ hiptensor+ hsa-rocr+ rccl+ rocalution+ rocblas+ rocfft+ rocm-cmake rocm-device-libs rocm-llvm rocm-smi-lib rocminfo rocprim-dev rocrand+ rocsolver+ rocsparse+ rocthrust-dev rocwmma-dev
rocm-hip-libraries      M : hipblas hipblaslt hipfft hiprand hipsolver hipsparse hipsparselt hiptensor rccl rocalution rocblas rocfft rocm-hip-runtime rocm-smi-lib rocrand rocsolver rocsparse
rocm-hip-runtime        M : hip-runtime-amd rocm-language-runtime rocminfo
rocm-hip-runtime-dev    M - : hip-dev hip-doc hip-samples hipcc hipify-clang hsa-rocr-dev hsakmt-roct-dev rocm-cmake rocm-device-libs rocm-llvm rocm-hip-runtime
rocm-hip-runtime-dev    - M : hip-dev hip-doc hip-samples hipcc hipify-clang hsa-rocr-dev rocm-cmake rocm-device-libs rocm-llvm rocm-hip-runtime
rocm-hip-sdk            M " - : composablekernel-dev hipblas-dev hipblaslt-dev hipcub-dev hipfft-dev hipfort-dev hiprand-dev hipsolver-dev hipsparse-dev hipsparselt-dev hiptensor-dev rccl-dev rocalution-dev rocblas-dev rocfft-dev rocm-hip-libraries rocm-hip-runtime-dev rocprim-dev rocrand-dev rocsolver-dev rocsparse-dev rocthrust-dev rocwmma-dev
rocm-hip-sdk            - - M : composablekernel-dev hipblas-dev hipblas-common-dev hipblaslt-dev hipcub-dev hipfft-dev hipfort-dev hiprand-dev hipsolver-dev hipsparse-dev hipsparselt-dev hiptensor-dev rccl-dev rocalution-dev rocblas-dev rocfft-dev rocm-hip-libraries rocm-hip-runtime-dev rocprim-dev rocrand-dev rocsolver-dev rocsparse-dev rocthrust-dev rocwmma-dev
rocm-language-runtime   M : comgr hsa-rocr openmp-extras-runtime
rocm-libs               M " - : composablekernel-dev half hipblas+ hipblaslt+ hipcub-dev hipfft+ hiprand+ hipsolver+ hipsparse+ hipsparselt+ hiptensor+ miopen-hip+ rccl+ rocalution+ rocblas+ rocfft+ rocprim-dev rocrand+ rocsolver+ rocsparse+ rocthrust-dev rocwmma-dev
rocm-libs               - - M : composablekernel-dev half hipblas+ hipblas-common-dev hipblaslt+ hipcub-dev hipfft+ hiprand+ hipsolver+ hipsparse+ hipsparselt+ hiptensor+ miopen-hip+ rccl+ rocalution+ rocblas+ rocfft+ rocprim-dev rocrand+ rocsolver+ rocsparse+ rocthrust-dev rocwmma-dev
rocm-llvm+              18.0.0.24392 18.0.0.25012 19.0.0.25224 20.0.0.25314
rocm-ml-libraries       M : half miopen-hip rocm-hip-libraries rocm-llvm
rocm-ml-sdk             M " " - : miopen-hip-dev rocm-hip-sdk rocm-ml-libraries
rocm-ml-sdk             - - - M : miopen-hip-dev rocm-hip rocm-ml-libraries
rocm-opencl+            2.0.0 : comgr hsa-rocr
rocm-opencl-icd-loader  1.2 -
rocm-opencl-runtime     M - : rocm-language-runtime rocm-opencl rocm-opencl-icd-loader
rocm-opencl-runtime     - M " - : rocm-language-runtime rocm-opencl
rocm-opencl-sdk         M - : hsa-rocr-dev hsakmt-roct-dev rocm-opencl-dev rocm-opencl-runtime
rocm-opencl-sdk         - M " - : hsa-rocr-dev rocm-opencl-dev rocm-opencl-runtime
rocm-opencl-sdk         - - - M : comgr hsa-rocr-dev rocm-llvm rocm-opencl-dev
rocm-openmp             - - - M : comgr hsa-rocr-dev openmp-extras-dev openmp-extras-runtime rocm-device-libs rocm-llvm
rocm-openmp-sdk         M - : hsa-rocr-dev hsakmt-roct-dev openmp-extras-dev rocm-device-libs rocm-language-runtime rocm-llvm
rocm-openmp-sdk         - M : hsa-rocr-dev openmp-extras-dev rocm-device-libs rocm-language-runtime rocm-llvm
rocm-smi-lib            7.3.0 7.4.0 7.5.0 7.8.0
rocm-utils              M : rocm-cmake rocminfo
rocminfo                1.0.0 : hsa-rocr
rocprim-dev             3.2.2 3.3.0 3.4.1 4.0.0 : hip-runtime-amd
rocprofiler+            2.0.C : hsa-rocr rocminfo
rocprofiler-compute     - - 3.1.1 3.2.3 : rocprofiler
rocprofiler-plugins     2.0.C : hsa-rocr rocprofiler
rocprofiler-register    0.4.0 " " 0.5.0
rocprofiler-sdk         0.4.0! -
rocprofiler-sdk         - 0.5.0 0.6.0 - : rocprofiler-sdk-roctx
rocprofiler-sdk         - - - 1.0.0 : rocprofiler-sdk-rocpd rocprofiler-sdk-roctx
rocprofiler-sdk-rocpd   - - - 1.0.0
rocprofiler-sdk-roctx   0.4.0! 0.5.0 0.6.0 -
rocprofiler-sdk-roctx   - - - 1.0.0 : rocprofiler-register
rocprofiler-systems     - - 1.0.2 1.1.0
rocrand+                3.1.1 3.2.0 3.3.0 4.0.0
rocsolver+              3.26.2 - : rocblas rocsparse
rocsolver+              - 3.27.0 3.28.2 3.30.0 : rocblas
rocsparse+              3.2.1 3.3.0 3.4.0 4.0.2 : hip-runtime-amd
rocthrust-dev           3.1.1 3.3.0 " 4.0.0 : rocprim-dev
roctracer+              4.1.C
rocwmma-dev             1.5.0 1.6.0 1.7.0 2.0.0
rpp+                    1.8.0 1.9.1 - : half rocm-hip-runtime
rpp+                    - - 1.9.10 2.0.0 : half openmp-extras-dev openmp-extras-runtime rocm-hip-runtime
""",  # noqa: E501
    ("6.2.4", "6.3.4", "6.4.2", "7.0.1"),
)
