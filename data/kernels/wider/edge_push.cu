// A warp to each node adds its share to all its neighbours, however many those are.
extern "C" __global__ void edge_push(int n, const int* first, const int* neighbour,
                                     const float* rank, float* next) {
  int node = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  if (node >= n) return;
  int begin = first[node], end = first[node + 1];
  float share = rank[node] / max(end - begin, 1);
  for (int e = begin + threadIdx.x % 32; e < end; e += 32) atomicAdd(&next[neighbour[e]], share);
}
