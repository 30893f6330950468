#include "model/schedule/simulator.hpp"

#include <algorithm>
#include <queue>

#include "model/support/hash.hpp"

namespace wavecast::internal {
namespace {

// A rough judgement of what a step costs to simulate, in the events of one block.
constexpr int64_t events_per_step = 20;

class Simulator {
 public:
  Simulator(const Gpu& gpu, const Workload& workload, const SimulationOptions& options)
      : gpu_(gpu),
        workload_(workload),
        options_(options),
        steps_(static_cast<uint32_t>(workload.steps.size())),
        graph_(graph_of(workload)),
        kernels_(prepare_kernels(gpu, workload)),
        latency_cache_(options.steady_states == nullptr ? own_latency_cache_
                                                        : *options.steady_states),
        dispatcher_(gpu, kernels_, options.one_config, options.observer, latency_cache_),
        times_(graph_.successors.size()),
        unmet_(graph_.successors.size()),
        released_by_(graph_.successors.size(), no_step),
        alone_ns_(kernels_.size()) {}

  Timeline run() {
    for (const std::vector<uint32_t>& successors : graph_.successors) {
      for (const uint32_t node : successors) ++unmet_[node];
    }
    for (const uint32_t node : graph_.next_in_queue) {
      if (node != no_step) ++unmet_[node];
    }
    for (uint32_t node = 0; node < unmet_.size(); ++node) {
      if (unmet_[node] == 0) events_.push({jitter_ns(node), Event::ready, node});
    }
    for (size_t kernels_ended = 0;;) {
      if (const auto finished =
              dispatcher_.run_until(events_.empty() ? INFINITY : events_.top().time_ns)) {
        const double duration_ns = finished->end_ns - finished->start_ns;
        if (is_copy(finished->step)) {
          occupy(finished->step, finished->start_ns, duration_ns + gpu_.queues.kernel_gap_ns.value);
          continue;
        }
        times_[finished->step].held_by = finished->held_by;
        occupy(finished->step, finished->start_ns, duration_ns);
        if (options_.progress) options_.progress(++kernels_ended);
        continue;
      }
      if (events_.empty()) return timeline();
      const Event event = events_.top();
      events_.pop();
      if (event.kind == Event::ready) {
        begin(event.node, event.time_ns);
      } else {
        if (is_copy(event.node) && !options_.isolated) start_next_copy(event.node, event.time_ns);
        for (const uint32_t node : graph_.successors[event.node])
          release(node, event.node, event.time_ns + delay_ns(event.node, node));
      }
    }
  }

 private:
  struct Event {
    double time_ns;
    enum Kind { ended, ready } kind;
    uint32_t node;

    // The queue gives its largest first. At one time, ends go first, and then file order.
    bool operator<(const Event& other) const {
      return std::tuple(time_ns, kind == ready, node) >
             std::tuple(other.time_ns, other.kind == ready, other.node);
    }
  };

  bool is_on_gpu(uint32_t node) const {
    return node < steps_ && workload_.steps[node].runs_on_gpu();
  }

  double jitter_ns(uint32_t node) const {
    if (options_.seed == 0) return 0;
    // Up to half the gap between kernels, so that only steps which are ready together change
    // places.
    return gpu_.queues.kernel_gap_ns.value / 2 *
           unit_interval(mix_bits(mix_bits(options_.seed) + node));
  }

  // From one node's end until the next can start.
  double delay_ns(uint32_t from, uint32_t to) const {
    if (is_on_gpu(to))
      return (workload_.as_graph && is_on_gpu(from) ? gpu_.launch.floor_ns
                                                    : gpu_.queues.kernel_gap_ns)
          .value;
    return is_on_gpu(from) ? gpu_.queues.host_wake_ns.value : 0;
  }

  void release(uint32_t node, uint32_t by, double time_ns) {
    if (time_ns >= times_[node].ready_ns) released_by_[node] = by;
    times_[node].ready_ns = std::max(times_[node].ready_ns, time_ns);
    if (--unmet_[node] == 0)
      events_.push(
          {times_[node].ready_ns + (is_on_gpu(node) ? jitter_ns(node) : 0), Event::ready, node});
  }

  void occupy(uint32_t node, double start_ns, double duration_ns) {
    times_[node].start_ns = start_ns;
    times_[node].end_ns = start_ns + duration_ns;
    events_.push({times_[node].end_ns, Event::ended, node});
  }

  double alone_ns(uint32_t kernel) {
    if (alone_ns_[kernel] > 0) return alone_ns_[kernel];
    Dispatcher own(gpu_, kernels_, false, {}, latency_cache_);
    own.enqueue(0, kernel, 0, 0);
    alone_ns_[kernel] = own.run_until(INFINITY).value().end_ns;
    alone_events_ += own.events();
    return alone_ns_[kernel];
  }

  // Each direction has an engine of its own, which takes one copy at a time.
  void copy(uint32_t node, double now_ns) {
    const Step& step = workload_.steps[node];
    if (options_.isolated)
      return occupy(
          node, now_ns,
          gpu_.queues.kernel_gap_ns.value + step.bytes / copy_gb_per_s(gpu_, step.direction));
    std::queue<uint32_t>& line = copies_[step.direction];
    if (!line.empty()) times_[node].held_by = line.back();
    line.push(node);
    if (line.size() == 1) start_copy(node, now_ns);
  }

  void start_copy(uint32_t node, double now_ns) {
    const Step& step = workload_.steps[node];
    const size_t engine = workload_.kernels.size() + static_cast<size_t>(step.direction);
    dispatcher_.start_copy(node, static_cast<uint32_t>(engine), step.bytes, now_ns);
  }

  bool is_copy(uint32_t node) const {
    return node < steps_ && workload_.steps[node].kind == StepKind::copy;
  }

  void start_next_copy(uint32_t ended, double now_ns) {
    std::queue<uint32_t>& line = copies_[workload_.steps[ended].direction];
    line.pop();
    if (!line.empty()) start_copy(line.front(), now_ns);
  }

  double queueing_ns(uint32_t step) const {
    const bool joins_graph =
        workload_.as_graph && step > 0 && workload_.steps[step - 1].runs_on_gpu();
    if (joins_graph || !workload_.steps[step].runs_on_gpu()) return 0;
    return workload_.launch_ns.value_or(gpu_.queues.host_launch_ns.value) +
           jitter_ns(step + steps_);
  }

  void begin(uint32_t node, double now_ns) {
    if (node >= steps_) return occupy(node, now_ns, queueing_ns(node - steps_));
    const Step& step = workload_.steps[node];
    if (const uint32_t next = graph_.next_in_queue[node]; next != no_step)
      release(next, node, now_ns);
    if (step.kind == StepKind::copy) return copy(node, now_ns);
    if (step.kind != StepKind::kernel) return occupy(node, now_ns, step.host_ns);
    // One that nothing can run beside takes the same time whenever it is launched.
    const bool is_alone = workload_.streams.size() == 1 || step.stream == workload_.legacy_stream;
    if (options_.isolated || (is_alone && !options_.observer))
      return occupy(node, now_ns, alone_ns(step.kernel));
    dispatcher_.enqueue(node, step.kernel, step.priority, now_ns);
  }

  void find_slack(double end_ns) {
    for (StepTime& time : times_) time.slack_ns = end_ns - time.end_ns;
    for (auto at = graph_.order.rbegin(); at != graph_.order.rend(); ++at) {
      StepTime& time = times_[*at];
      for (const uint32_t next : graph_.successors[*at])
        time.slack_ns =
            std::min(time.slack_ns,
                     times_[next].slack_ns +
                         std::max(times_[next].start_ns - time.end_ns - delay_ns(*at, next), 0.0));
    }
  }

  Timeline timeline() {
    Timeline result;
    result.events = dispatcher_.events() + alone_events_ +
                    events_per_step * static_cast<int64_t>(times_.size());
    if (steps_ == 0) return result;
    const auto own = std::span(times_).first(steps_);
    const double start_ns = std::ranges::min(own, {}, &StepTime::start_ns).start_ns;
    auto node =
        static_cast<uint32_t>(std::ranges::max_element(own, {}, &StepTime::end_ns) - own.begin());
    result.makespan_ns = own[node].end_ns - start_ns;
    find_slack(own[node].end_ns);
    // Back through whatever each step was last kept waiting by. That always started earlier.
    for (; node != no_step;
         node = times_[node].held_by != no_step ? times_[node].held_by : released_by_[node]) {
      times_[node].slack_ns = 0;
      if (node < steps_) result.critical_path.push_back(node);
      if (result.critical_path.size() > steps_) break;
    }
    std::ranges::reverse(result.critical_path);
    result.steps.assign(own.begin(), own.end());
    for (StepTime& time : result.steps) {
      for (double* at_ns : {&time.ready_ns, &time.start_ns, &time.end_ns})
        *at_ns = std::max(*at_ns - start_ns, 0.0);
    }
    result.origin_ns = start_ns;
    return result;
  }

  const Gpu& gpu_;
  const Workload& workload_;
  const SimulationOptions& options_;
  uint32_t steps_;
  WorkloadGraph graph_;
  std::vector<PreparedKernel> kernels_;
  LatencyCache own_latency_cache_;
  LatencyCache& latency_cache_;
  Dispatcher dispatcher_;
  std::priority_queue<Event> events_;
  std::vector<StepTime> times_;  // By node, as are the next two.
  std::vector<uint32_t> unmet_;
  std::vector<uint32_t> released_by_;
  std::vector<double> alone_ns_;
  int64_t alone_events_ = 0;
  Per<Direction, std::queue<uint32_t>> copies_;  // The first is under way.
};

}  // namespace

Timeline simulate(const Gpu& gpu, const Workload& workload, const SimulationOptions& options) {
  return Simulator(gpu, workload, options).run();
}

}  // namespace wavecast::internal
