struct Particle {
  float x, y, z, vx, vy, vz, mass;
};

// An array of structs, updated in place.
extern "C" __global__ void particles(int n, float dt, Particle* all) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Particle& p = all[i];
  p.vz -= dt * 9.8f / (1 + p.mass);
  p.x += dt * p.vx;
  p.y += dt * p.vy;
  p.z += dt * p.vz;
}
