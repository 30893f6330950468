struct Sphere {
  float x, y, z, radius;
};
struct Ray {
  float x, y, z, dx, dy, dz;
};

// The nearest sphere that each ray hits. Few do, so the branch divides warps.
extern "C" __global__ void ray_spheres(int n, int count, const Ray* rays, const Sphere* spheres,
                                       float* depth) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Ray r = rays[i];
  float nearest = 1e30f;
  for (int s = 0; s < count; ++s) {
    Sphere b = spheres[s];
    float x = b.x - r.x, y = b.y - r.y, z = b.z - r.z, along = x * r.dx + y * r.dy + z * r.dz;
    float inside = 0.02f * b.radius - (x * x + y * y + z * z) + along * along;
    if (inside > 0) nearest = fminf(nearest, along - sqrtf(inside));
  }
  depth[i] = nearest;
}
