// The checks build this, and do not run it.
#include <hip/hip_runtime.h>

#include <cmath>

__global__ void root(float *values) { values[hipThreadIdx_x] = sqrtf(values[hipThreadIdx_x]); }

int main() {
    float *on_gpu = nullptr;
    if (hipMalloc(&on_gpu, 64 * sizeof(float)) != hipSuccess) return 1;
    hipLaunchKernelGGL(root, dim3(1), dim3(64), 0, 0, on_gpu);
    return hipDeviceSynchronize();
}
