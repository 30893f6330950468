#include <algorithm>

#include "app/commands.hpp"
#include "app/gpu_choice.hpp"
#include "input/catalogue.hpp"
#include "report/gpu_report.hpp"

namespace wavecast {

Report run_gpus(const GpuChoice& request, const Host& host) {
  if (request.name || !request.settings.empty())
    return gpu_report(choose_gpu_or_architecture(request, host));
  std::vector<Gpu> gpus;
  for (const std::string& id : catalogue_ids()) gpus.push_back(catalogue_gpu(id));
  std::ranges::stable_sort(gpus, {}, [](const Gpu& gpu) {
    return std::pair(gpu.arch.vendor,
                     gpu.arch.name.starts_with("gfx9") ? 0 : architecture_number(gpu.arch.name));
  });
  return catalogue_report(gpus);
}

}  // namespace wavecast
