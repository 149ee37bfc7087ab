// The checks build this, and do not run it.
#include <cuda_runtime.h>

#include <vector>

__global__ void scale(float *values, float factor) { values[threadIdx.x] *= factor; }

int main() {
    std::vector<float> values(32, 1.0f);
    float *on_gpu = 0;
    cudaMalloc(&on_gpu, values.size() * sizeof(float));
    scale<<<1, 32>>>(on_gpu, values[0]);
    return cudaDeviceSynchronize();
}
