// Three bytes in and one out for each pixel.
extern "C" __global__ void rgb_to_gray(int n, const unsigned char* rgb, unsigned char* gray) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  gray[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}
