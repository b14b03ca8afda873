// Collectives among ranks on one GPU, beside a copy.
#pragma once

#include "measure.h"

// Room for the inputs and the outputs of any number of ranks.
class collective_memory {
 public:
  static constexpr size_t floats = size_t{1} << 29;

  collective_memory() : inputs_(zeros<float>(floats)), outputs_(zeros<float>(floats)) {
    fill(inputs_.data());
  }

  static void fill(float* values) {
    must(ws::for_each_index(floats,
                            [=] __device__(size_t i) { values[i] = ws::detail::mix(i) >> 48; }));
  }

  std::vector<ws::rank_arrays<float>> arrays(unsigned ranks, size_t each) const {
    std::vector<ws::rank_arrays<float>> all;
    for (size_t rank = 0; rank < ranks; ++rank)
      all.push_back({inputs_.data() + rank * each, outputs_.data() + rank * each});
    return all;
  }

  // In bytes read and written.
  double copy_bandwidth() const {
    constexpr size_t bytes = floats * sizeof(float);
    return 2 * bytes / seconds([&] {
             return ws::detail::copy_bytes(outputs_.data(), inputs_.data(), bytes, {});
           });
  }

 private:
  ws::buffer<float> inputs_, outputs_;
};

inline double time_reduce_scatter(const collective_memory& memory, unsigned ranks, size_t count,
                                  ws::reduce_scatter_options options) {
  auto all = must(ws::communicator::create({{0, ranks}}));
  const auto arrays = memory.arrays(ranks, ranks * count);
  return seconds([&] { return all.reduce_scatter(arrays, count, ws::sum{}, options); });
}

inline void bench_reduce_scatter() {
  const collective_memory memory;
  const double copy = report_baseline("copy", memory.copy_bandwidth() / 1e12, "TB/s");
  for (const unsigned ranks : {2, 4, 8}) {
    const size_t count = memory.floats / ranks / ranks;
    const double moved = (ranks + 1.0) * ranks * count * sizeof(float);
    report("reduce-scatter, 2 GiB in, " + std::to_string(ranks) + " ranks",
           moved / time_reduce_scatter(memory, ranks, count, {}) / 1e12, "TB/s", copy);
  }
}

inline void bench_tiers() {
  const collective_memory memory;
  for (const size_t kib : {4, 256, 16384}) {
    for (const unsigned groups : {2, 8, 15, 32}) {
      const auto microseconds = [&](ws::tier how) {
        return time_reduce_scatter(memory, 4, kib * 256, {groups, how}) * 1e6;
      };
      const std::string name = std::to_string(kib) + " KiB slices, 4 ranks of " +
                               std::to_string(groups) + " workgroups, ";
      const double direct = report_baseline(name + "direct", microseconds(ws::tier::direct), "us");
      report(name + "put", microseconds(ws::tier::put), "us", direct);
    }
  }
}

// The loop of both tiers, with one end in host memory: PCIe is the only link that one GPU has.
inline void bench_link() {
  constexpr size_t count = size_t{1} << 22;
  const auto near = zeros<float>(count);
  const auto far = must(ws::buffer<float>::create(count, {}, ws::placement::pinned));
  const auto bandwidth = [](ws::shape grid, const float* from, float* to) {
    const auto move = [=] __device__ {
      const auto part = ws::detail::stripe_of<float>(count, ws::group_count(), ws::group_index());
      const auto source = [&](unsigned) { return from + part.first; };
      ws::detail::reduce_arrays(source, 1, to + part.first, part.count, ws::sum{});
    };
    return count * sizeof(float) / seconds([&] { return ws::launch(grid, move); }) / 1e9;
  };
  for (const unsigned groups : {1, 2, 4, 8, 16}) {
    const std::string name = std::to_string(groups) + " workgroups across PCIe, ";
    const double reads = report_baseline(name + "reading",
                                         bandwidth({groups, 512}, far.data(), near.data()), "GB/s");
    report(name + "writing", bandwidth({groups, 512}, near.data(), far.data()), "GB/s", reads);
  }
}

inline void bench_all_reduce() {
  const collective_memory memory;
  auto all = must(ws::communicator::create({{0, 8}}));
  const char* const protocols[] = {"LL", "LL128", "Simple"};
  for (const size_t kib : {4, 64, 256, 1024, 2048, 4096, 65536}) {
    const auto arrays = memory.arrays(8, kib * 256);
    const auto microseconds = [&](ws::all_reduce_options options) {
      return seconds([&] { return all.all_reduce(arrays, kib * 256, ws::sum{}, options); }) * 1e6;
    };
    const std::string name = "all-reduce of " + std::to_string(kib) + " KiB, 8 ranks, ";
    const double chosen = report_baseline(name + "default", microseconds({}), "us");
    for (const ws::algorithm by : {ws::algorithm::ring, ws::algorithm::tree}) {
      for (const ws::protocol over :
           {ws::protocol::ll, ws::protocol::ll128, ws::protocol::simple}) {
        if (over == ws::protocol::ll128 && !must(ws::lines_arrive_whole(0))) continue;
        report(name + (by == ws::algorithm::ring ? "ring, " : "tree, ") + protocols[int(over)],
               microseconds({by, over}), "us", chosen);
      }
    }
  }
}
