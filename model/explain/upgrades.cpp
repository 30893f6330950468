#include "model/explain/upgrades.hpp"

#include "model/gpu/keys.hpp"

namespace wavecast {

std::vector<Upgrade> doubled_hardware(const Scenario& scenario) {
  std::vector<Upgrade> upgrades;
  for (Upgrade upgrade : {Upgrade{"sms", "SMs"}, Upgrade{"dram_gb_per_s", "DRAM bandwidth"},
                          Upgrade{"l2_mib", "L2"}}) {
    Gpu gpu = scenario.gpu;
    try {
      set_key(gpu, upgrade.key, {2 * get_key(gpu, upgrade.key).value()});
    } catch (const Error&) {
      continue;  // It is at its limit already.
    }
    const std::optional<LaunchTime> time =
        predict_time(gpu, scenario.launch, scenario.work, scenario.cold);
    if (!time) continue;
    upgrade.time_ns = time->time_ns;
    upgrade.bound = time->bound;
    upgrades.push_back(upgrade);
  }
  return upgrades;
}

}  // namespace wavecast
