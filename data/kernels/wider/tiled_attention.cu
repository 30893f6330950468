// One query to a thread, with a running softmax over tiles of keys in shared memory.
extern "C" __global__ void tiled_attention(int length, const float* q, const float* k,
                                           const float* v, float* out) {
  constexpr int dim = 32, tile = 32;
  __shared__ float keys[tile * dim], values[tile * dim];
  int head = blockIdx.y * length * dim, own = head + (blockIdx.x * blockDim.x + threadIdx.x) * dim;
  float query[dim], sum[dim] = {}, top = -1e30f, total = 0;
  for (int d = 0; d < dim; ++d) query[d] = q[own + d];
  for (int t = 0; t < length; t += tile) {
    for (int e = threadIdx.x; e < tile * dim; e += blockDim.x) {
      keys[e] = k[head + t * dim + e];
      values[e] = v[head + t * dim + e];
    }
    __syncthreads();
    for (int j = 0; j < tile; ++j) {
      float score = 0;
      for (int d = 0; d < dim; ++d) score += query[d] * keys[j * dim + d];
      float new_top = fmaxf(top, score), old = __expf(top - new_top),
            weight = __expf(score - new_top);
      top = new_top;
      total = total * old + weight;
      for (int d = 0; d < dim; ++d) sum[d] = sum[d] * old + weight * values[j * dim + d];
    }
    __syncthreads();
  }
  for (int d = 0; d < dim; ++d) out[own + d] = sum[d] / total;
}
