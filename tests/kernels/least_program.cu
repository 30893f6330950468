// Launches a kernel as often as its argument says, and exits with STATUS.
#include <cstdlib>

__global__ void nothing() {}

int main(int, char** words) {
  for (int i = 0; i < std::atoi(words[1]); ++i) nothing<<<1, 32>>>();
  return STATUS;
}
