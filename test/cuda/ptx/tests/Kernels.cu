// Small kernels for nvcc to compile, so that the interpreter is tested on PTX that we did not
// write.
#include "test/cuda/ptx/tests/Portable.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

using namespace ingot::ptx;

static __device__ int globalThread() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void singleMath(const float *x, const float *y, float *results) {
  int i = globalThread();
  computeMath(x[i], y[i], results + i * mathFunctionCount);
}

extern "C" __global__ void doubleMath(const double *x, const double *y, double *results) {
  int i = globalThread();
  computeMath(x[i], y[i], results + i * mathFunctionCount);
}

extern "C" __global__ void integers(const uint64_t *a, const uint64_t *b, uint64_t *results) {
  int i = globalThread();
  results[i] = mixIntegers(a[i], b[i]);
}

/// Gives x * x + x in both halves of both 16-bit formats.
extern "C" __global__ void halves(const float2 *x, float4 *results) {
  int i = globalThread();
  __half2 half = __float22half2_rn(x[i]);
  __nv_bfloat162 brain = __float22bfloat162_rn(x[i]);
  float2 first = __half22float2(__hfma2(half, half, half));
  float2 second = __bfloat1622float2(__hfma2(brain, brain, brain));
  results[i] = {first.x, first.y, second.x, second.y};
}

/// The sum over a block of 128 threads, in thread 0.
static __device__ int sumOverBlock(int value) {
  __shared__ int ofWarp[4];
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_down_sync(~0u, value, distance);
  if (threadIdx.x % 32 == 0)
    ofWarp[threadIdx.x / 32] = value;
  __syncthreads();
  return ofWarp[0] + ofWarp[1] + ofWarp[2] + ofWarp[3];
}

/// The block that finishes last adds up the sums of all blocks.
extern "C" __global__ void sum(const int *values, int count, int *partials, unsigned *finished,
                               int *total) {
  int own = 0;
  for (int i = globalThread(); i < count; i += gridDim.x * blockDim.x)
    own += values[i];
  own = sumOverBlock(own);
  bool isLast = false;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = own;
    __threadfence();
    isLast = atomicAdd(finished, 1) == gridDim.x - 1;
  }
  if (!__syncthreads_or(isLast))
    return;
  own = sumOverBlock(threadIdx.x < gridDim.x ? partials[threadIdx.x] : 0);
  if (threadIdx.x == 0)
    *total = own;
}

/// A bitonic sort of one value for each thread, in dynamic shared memory.
extern "C" __global__ void sort(int *values) {
  extern __shared__ int keys[];
  unsigned own = threadIdx.x;
  keys[own] = values[own];
  for (unsigned run = 2; run <= blockDim.x; run *= 2) {
    for (unsigned distance = run / 2; distance > 0; distance /= 2) {
      __syncthreads();
      unsigned other = own ^ distance;
      if (other > own && (keys[own] > keys[other]) == ((own & run) == 0)) {
        int kept = keys[own];
        keys[own] = keys[other];
        keys[other] = kept;
      }
    }
  }
  __syncthreads();
  values[own] = keys[own];
}

static __device__ unsigned sharedAddress(const void *pointer) {
  return __cvta_generic_to_shared(pointer);
}

/// One warp computes c (16 x 8) = a (16 x 16) * b (16 x 8) from bf16. All are stored by rows.
extern "C" __global__ void brainProduct(const uint4 *a, const uint4 *b, float2 *c) {
  __shared__ uint4 tileA[32], tileB[16];
  unsigned lane = threadIdx.x;
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(sharedAddress(tileA + lane)),
               "l"(a + lane));
  if (lane < 16)
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(sharedAddress(tileB + lane)),
                 "l"(b + lane));
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncwarp();

  uint4 left;
  uint2 right;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(left.x), "=r"(left.y), "=r"(left.z), "=r"(left.w)
               : "r"(sharedAddress(tileA + lane % 16 * 2 + lane / 16)));
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
               : "=r"(right.x), "=r"(right.y)
               : "r"(sharedAddress(tileB + lane % 16)));
  float2 upper = {}, lower = {};
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(upper.x), "+f"(upper.y), "+f"(lower.x), "+f"(lower.y)
      : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right.x), "r"(right.y));
  c[lane] = upper;
  c[lane + 32] = lower;
}
