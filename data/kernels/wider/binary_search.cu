// Random keys looked up in a sorted table.
extern "C" __global__ void binary_search(int n, int entries, const int* table, const int* keys,
                                         int* found) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int key = keys[i], low = 0, high = entries;
  while (low < high) {
    int middle = (low + high) / 2;
    if (table[middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  found[i] = low;
}
