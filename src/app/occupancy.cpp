#include "app/commands.hpp"
#include "app/gpu_choice.hpp"
#include "app/launch_flags.hpp"
#include "input/work_table.hpp"
#include "report/occupancy_report.hpp"

namespace wavecast {

Report run_occupancy(const OccupancyRequest& request, const Host& host) {
  const ChosenGpu chosen = choose_gpu_or_architecture(request.gpu, host, GpuDetail::limits);
  const Node flags = flags_table(request.flags);
  OccupancyQuery query;
  if (const Node* block = flags.find("block")) query.block = evaluate_shape(*block, {});
  if (const Node* grid = flags.find("grid")) query.grid = evaluate_shape(*grid, {});
  read_resources(flags, {}, query.resources);
  query.options = read_options(flags, {});
  if (request.explain && !query.block)
    throw Error("--explain", "needs a block size", "Add, for example, --block 256.");
  return occupancy_report(chosen, query, request.explain);
}

}  // namespace wavecast
