// The benchmarks of wavesync, as CUDA or HIP. The last column is the ratio to the baseline above.
//
//   bench [map] [churn] [overfill] [group-by] [sequences] [mutex] [channels] [reduce-scatter]
//         [tiers] [link] [all-reduce]

#include <map>

#include "channels.h"
#include "collectives.h"
#include "containers.h"
#include "maps.h"

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> benchmarks = {
      {"map", bench_map},           {"sequences", bench_sequences},
      {"channels", bench_channels}, {"reduce-scatter", bench_reduce_scatter},
      {"tiers", bench_tiers},       {"all-reduce", bench_all_reduce},
      {"link", bench_link},         {"churn", bench_churn},
      {"overfill", bench_overfill}, {"group-by", bench_group_by},
      {"mutex", bench_mutex},
  };
  std::vector<std::string> chosen(argv + 1, argv + argc);
  for (const auto& name : chosen) require(benchmarks.count(name), ("no benchmark " + name).c_str());
  print_gpu();
  for (const auto& [name, run] : benchmarks) {
    if (chosen.empty() || std::count(chosen.begin(), chosen.end(), name)) run();
  }
}
