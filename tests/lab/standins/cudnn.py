"""cuDNN and NCCL. Up to cuDNN 8, one name covers the builds for every CUDA, so an upgrade crosses over."""

from tests.lab.package import Link, Package, library
from tests.lab.standins.cuda import LDCONFIG, system_libraries

# Number, the CUDA releases it was built for, and repositories; ml marks a machine-learning one.
CUDNN = """
7.3.1.20   10.0            ml1804
7.4.1.5    10.0            ml1804
7.5.0.56   10.0,10.1       ml1804
7.6.0.64   10.0,10.1       ml1804
7.6.5.32   10.0,10.2       ml1804
7.6.5.32   10.1            ml1804 ml8
7.6.5.33   10.2            ml8
8.0.2.39   10.1,10.2,11.0  ml1804 ml8
8.0.4.30   10.1,11.0,11.1  ml1804
8.0.5.39   10.1,10.2       1804 8
8.0.5.39   11.0,11.1       1804 2004 8
8.1.0.77   11.2            1804 2004
8.1.1.33   11.2            1804 2004 8
8.1.1.33   10.2            1804
8.2.1.32   11.3            2004
8.2.4.15   11.4            1804 2004 8
8.3.3.40   11.5            2004
8.4.0.27   11.6            2004
8.5.0.96   11.7            1804 2004 2204
8.6.0.163  11.8            1804 2004 2204 8
8.7.0.84   10.2            1804
8.7.0.84   11.8            2004 2204
8.8.0.121  12.0            2004 2204 9
8.9.0.131  11.8,12.1       2004 2204 9
8.9.6.50   11.8            2004 2204
8.9.6.50   12.2            2004 2204 9
8.9.7.29   12.2            2204
9.1.0.70   11,12           2004 2204 9
9.3.0.75   12              2004 2204 2404 9
9.8.0.87   12              2004 2204 2404 9
9.10.1.4   12              debian12
9.10.2.21  12              2004 2204 2404 9
9.12.0.46  12,13           2204 2404 9 10
9.22.0.52  13              debian12
9.25.0.15  12              2204
9.25.1.1   13              debian13
9.26.0.51  13              2404 2604
"""
NCCL = """
2.6.4   10.0       ml1804
2.7.8   11.0       ml2004
2.8.3   10.1       ml1804 ml8
2.8.4   11.1,11.2  1804 2004 8
2.11.4  11.4       2004
2.13.4  11.7       2204
2.15.5  10.2       1804 8
2.15.5  11.0       1804 2004 8
2.15.5  11.8       2004 2204 9
2.16.2  11.8       2004
2.19.3  12.2       2004 2204 9
2.25.1  12.8       2004 2204 2404 9
2.27.7  13.0       2204 2404 9
"""


def _builds(text, repository):
    for number, tags, *repositories in map(str.split, text.strip().splitlines()):
        if repository in repositories:
            yield from ((number, tag) for tag in tags.split(","))


def _macros(prefix, last, number):
    names = ("MAJOR", "MINOR", last)
    return "".join(
        f"#define {prefix}_{name} {n}\n" for name, n in zip(names, number.split("."), strict=False)
    )


def _headers(number, rpm):
    """The fields of the package that offers /usr/include/cudnn.h, as an alternative."""
    major, include = number[0], "/usr/include" if rpm else "/usr/include/x86_64-linux-gnu"
    macros = _macros("CUDNN", "PATCHLEVEL", number)
    macros += "#define CUDNN_VERSION (CUDNN_MAJOR * 1000 + CUDNN_MINOR * 100 + CUDNN_PATCHLEVEL)\n"
    main, lib = f"{include}/cudnn_v{major}.h", system_libraries(rpm)
    files = {main: macros}
    install = f"update-alternatives --install /usr/include/cudnn.h libcudnn {main} {major}0"
    install += f" --slave {lib}/libcudnn.so libcudnn_so {lib}/libcudnn.so.{major}"
    if major != "7":
        files = {main: '#include "cudnn_version.h"\n', f"{include}/cudnn_version_v{major}.h": macros}
        install += f" --slave /usr/include/cudnn_version.h cudnn_version {include}/cudnn_version_v{major}.h"
    return {"files": files, "postinst": install, "prerm": f"update-alternatives --remove libcudnn {main}"}


def cudnn_build(number, tag, rpm):
    major, dev = number[0], "devel" if rpm else "dev"
    files = library(system_libraries(rpm), f"libcudnn.so.{major}", number.rpartition(".")[0])
    if major != "9":
        name, version = f"libcudnn{major}", f"{number}-1{'.' if rpm else '+'}cuda{tag}"
        yield Package(name, version, files=files, **LDCONFIG)
        yield Package(f"{name}-{dev}", version, [f"{name} (= {version})"], **_headers(number, rpm))
        return
    version, others = (
        f"{number}-1",
        [f"libcudnn9-cuda-{other}" for other in ("11", "12", "13") if other != tag],
    )
    needs = [f"libcudnn9-cuda-{tag} (= {version})"]
    yield Package(f"libcudnn9-cuda-{tag}", version, files=files, conflicts=others, **LDCONFIG)
    if int(number.split(".")[1]) >= 10:
        yield Package(f"libcudnn9-headers-cuda-{tag}", version, **_headers(number, rpm))
        yield Package(
            f"libcudnn9-{dev}-cuda-{tag}", version, [*needs, f"libcudnn9-headers-cuda-{tag} (= {version})"]
        )
    else:
        yield Package(f"libcudnn9-{dev}-cuda-{tag}", version, needs, **_headers(number, rpm))
    yield Package(f"cudnn9-cuda-{tag}", version, [f"libcudnn9-{dev}-cuda-{tag} (= {version})"])


def _nccl(number, tag, rpm):
    name, version, lib = "libnccl" if rpm else "libnccl2", f"{number}-1+cuda{tag}", system_libraries(rpm)
    headers = {
        "/usr/include/nccl.h": _macros("NCCL", "PATCH", number),
        f"{lib}/libnccl.so": Link("libnccl.so.2"),
    }
    yield Package(name, version, files=library(lib, "libnccl.so.2", number), **LDCONFIG)
    yield Package("libnccl-devel" if rpm else "libnccl-dev", version, [f"{name} (= {version})"], headers)


def packages(repository, rpm):
    for text, make in ((CUDNN, cudnn_build), (NCCL, _nccl)):
        for number, tag in _builds(text, repository):
            yield from make(number, tag, rpm)
