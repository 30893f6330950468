#include <cmath>
#include <cstdio>
#include <map>
#include "input/gpu_file.hpp"
#include "input/sample_file.hpp"
#include "model/fit/fit.hpp"
#include "model/gpu/parameters.hpp"
using namespace wavecast;
int main(int c, char** v) {
  try {
    auto set = read_samples(parse_document(read_text(v[1])));
    auto r = fit(typical_gpu(set.device), set.samples);
    for (auto& p : timing_parameters()) {
      auto& x = p.of(r.gpu);
      printf("%s=%.4g(%s) ", p.key.c_str(), x.value,
             x.uncertainty ? text("{:.0f}%", 100 * *x.uncertainty).c_str() : "-");
    }
    printf("\nin %.3f %.3f %.3f out %.3f %.3f %.3f\n", r.in_sample->mean, r.in_sample->p90,
           r.in_sample->worst, r.held_out->mean, r.held_out->p90, r.held_out->worst);
    std::map<std::string, std::vector<double>> by;
    for (auto& s : set.samples) {
      double e = *predict_sample_us(r.gpu, s) / s.measured.time_us - 1;
      by[s.probe].push_back(e);
      if (c > 2 && std::abs(e) > atof(v[2])) {
        std::string m;
        for (auto& a : s.work.memory) m += name_of(a.op)[0];
        if (m.size()) {
          auto& a = s.work.memory[0];
          m += text(
              " {}B x{} f{} s{} r{} fp{:.3g}M", a.bytes, a.count, a.in_flight, a.stride_bytes,
              a.run_bytes.value_or(0),
              a.footprint_bytes.value_or(a.bytes * a.count * s.launch.grid.x * s.launch.block.x) /
                  1048576);
        }
        for (auto p : every<Pipe>())
          if (s.work.instructions[p] && p != Pipe::integer)
            m += text(" {}={} ilp{}", name_of(p), s.work.instructions[p], s.work.ilp);
        printf("%s %ldx%ld %s: %.3g %+.0f%%\n", s.probe.c_str(), s.launch.grid.x, s.launch.block.x,
               m.c_str(), s.measured.time_us, 100 * e);
      }
    }
    for (auto& [k, e] : by) {
      auto a = *accuracy_of(e);
      printf("%s %.1f/%.0f ", k.c_str(), 100 * a.mean, 100 * a.worst);
    }
    puts("");
  } catch (Error& e) {
    puts(e.what());
  }
}
