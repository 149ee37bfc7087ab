"""The releases from 4.5 that are known only from users' logs and the components' packaging sources.

Versions that were never seen in public follow their neighbours. The meta packages bring fewer components
than AMD's do, to keep installations quick; the others can still be asked for by name.
rocm_modern.py explains the notation.
"""

from tests.lab.standins.rocm_releases import table

PACKAGES = table(
    """
rocm-core               M
rocprofiler-register    - - - - 0.3.0 0.6.0
hsakmt-roct-dev         20210902.7.5 20221020.0.2 20230704.2.5268 20231016.2.245 20240125.3.30 -
hsa-rocr+               1.4.0 1.7.0 1.11.0 1.12.0 1.13.0 1.18.0 : rocprofiler-register
hsa-amd-aqlprofile      1.0.0
comgr                   2.1.0 2.4.0 2.5.0 2.6.0 2.7.0 3.0.0
rocminfo                1.0.0 : hsa-rocr
rocm-llvm               13.0.0.21432 15.0.0.22465 17.0.0.23382 17.0.0.23483 17.0.0.24103 22.0.0.26014
rocm-device-libs        1.0.0
rocm-cmake              0.6.0 0.8.0 0.10.0 0.11.0 0.12.0 0.14.0
hip-runtime-amd         4.4.21432 5.4.22802 - : comgr hsa-rocr-dev rocminfo rocm-llvm
hip-runtime-amd         - - 5.7.31921 6.0.32830 6.1.40091 - : comgr hsa-rocr-dev rocminfo rocm-llvm hipcc
hip-runtime-amd         - - - - - 7.2.26015 : comgr hsa-rocr rocminfo rocprofiler-register
hip-dev                 4.4.21432 5.4.22802 - 6.0.32830 6.1.40091 -
hip-dev                 - - 5.7.31921 - : hipcc
hip-dev                 - - - - - 7.2.26015 : hip-runtime-amd hipcc hsa-rocr-dev rocm-llvm
hipcc                   - - 1.0.0 " " - : hip-dev rocm-llvm
hipcc                   - - - - - 1.1.1 : rocm-llvm
hipify-clang            - 15.0.0 17.0.0 " " 22.0.0
hipfort-dev             - 0.4.0 " " " 0.7.1 : hip-runtime-amd
openmp-extras           13.45.0 - : rocm-llvm rocm-device-libs
openmp-extras-runtime   - 15.54.0 17.57.0 17.60.0 " 20.70.0 : hsa-rocr
rocm-ocl-icd            2.0.0 " " " -
rocm-opencl-icd-loader  - - - - 1.2 -
rocm-opencl+            2.0.0 : comgr hsa-rocr rocm-ocl-icd rocm-opencl-icd-loader
rocm-clang-ocl          0.5.0 " " " " - : rocm-llvm
rocm-smi-lib            4.0.0 5.0.0 " 6.0.0 7.0.0 7.8.0
amd-smi-lib             - - - 23.4.2 24.4.1 26.2.1
rocm-gdb                11.1 12.1 13.2 " 14.1 16.3
rocprofiler+            1.0.0 " 2.0.C
roctracer+              1.0.0 4.1.0 4.1.C
half                    1.12.0
rocblas+                2.41.0 2.46.0 3.1.0 4.0.0 4.1.0 5.2.0 : hip-runtime-amd
hipblas+                0.48.0 0.53.0 1.1.0 2.0.0 2.1.0 3.2.0 : rocblas rocsolver
hipblaslt+              - - 0.3.0 0.6.0 0.7.0 1.2.1 : hipblas
rocsolver+              3.15.0 3.20.0 3.23.0 3.24.0 3.25.0 3.32.0 : rocblas
hipsolver+              1.1.0 1.6.0 1.8.2 2.0.0 2.1.0 3.2.0 : rocsolver
rocsparse+              1.22.2 2.4.0 2.5.4 3.0.2 3.1.2 4.2.0 : hip-runtime-amd
hipsparse+              1.11.2 2.3.3 2.3.8 3.0.0 3.0.1 4.2.0 : rocsparse
rocfft+                 1.0.14 1.0.20 1.0.23 " 1.0.27 1.0.36
hipfft+                 1.0.5 1.0.10 1.0.12 " 1.0.14 1.0.22 : rocfft
rocrand+                2.10.9 " 2.10.17 " 3.0.1 4.2.0
hiprand+                - - - 2.10.16 " 3.1.0 : rocrand
rocprim-dev             2.10.9 " 2.13.1 3.0.0 3.1.0 4.2.0 : hip-runtime-amd
hipcub-dev              2.10.12 " 2.13.1 3.0.0 3.1.0 4.2.0 : rocprim-dev
rocthrust-dev           2.10.9 " 2.18.0 3.0.0 3.0.1 4.2.0 : rocprim-dev
miopen-hip+             2.14.0 2.19.0 2.20.0 3.00.0 3.1.0 3.5.1 : comgr hip-runtime-amd rocblas
rccl+                   2.9.9 2.13.4 2.17.1 2.18.3 2.18.6 2.27.7 : hip-runtime-amd rocm-smi-lib
migraphx                - - - 2.8.0 2.9.0 2.15.0 : miopen-hip
rpp                     - - - 1.4.0 1.5.0 2.2.0 : half rocm-hip-runtime
mivisionx               - - - 2.5.0 " 3.5.0 : migraphx rpp
rocm-language-runtime   M : comgr hsa-rocr openmp-extras-runtime
rocm-hip-runtime        M : rocm-language-runtime hip-runtime-amd rocminfo
rocm-hip-runtime-dev    M : rocm-hip-runtime hip-dev hipcc hsakmt-roct-dev rocm-cmake rocm-device-libs rocm-llvm
rocm-hip-libraries      M : rocm-hip-runtime rocblas hipblas hipsparse rocfft rocrand rccl
rocm-hip-sdk            M : rocm-hip-libraries rocm-hip-runtime-dev rocblas-dev rccl-dev hipfort-dev
rocm-hip                - - - - - M : rocm-hip-sdk
rocm-ml-libraries       M : rocm-hip-libraries miopen-hip half
rocm-ml-sdk             M : rocm-ml-libraries rocm-hip-sdk miopen-hip-dev
rocm-opencl-runtime     M : rocm-language-runtime rocm-opencl
rocm-opencl-sdk         M : rocm-opencl-runtime rocm-opencl-dev
rocm-openmp-sdk         - M : rocm-language-runtime rocm-llvm
rocm-developer-tools    M : rocm-language-runtime rocm-gdb rocprofiler roctracer rocm-smi-lib amd-smi-lib
rocm-utils              M : rocminfo rocm-cmake rocm-clang-ocl
rocm-dev                M : amd-smi-lib hip-dev hip-runtime-amd hipcc hsakmt-roct-dev rocm-cmake rocm-device-libs rocm-opencl rocm-smi-lib rocm-utils openmp-extras openmp-extras-runtime
rocm-libs               M : rocblas+ hipblas hipsparse rocfft rocrand miopen-hip+ rccl+
rocm-dkms               M - : rocm-dev rock-dkms
rocm                    - - - M : rocm-ml-sdk rocm-developer-tools rocm-opencl-sdk rocm-openmp-sdk rocm-utils migraphx mivisionx rpp
""",  # noqa: E501
    ("4.5.2", "5.4.1", "5.7.1", "6.0", "6.1", "7.2"),
)
