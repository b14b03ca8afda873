// The ranks of a communicator, and the memory through which they talk.
#pragma once

#include <vector>

#include "collective_kernels.h"
#include "shared_memory.h"

WAVESYNC_BEGIN_NAMESPACE

// The ranks that one GPU runs, and the stream that their collectives go on.
struct gpu_ranks {
  int device = 0;
  unsigned ranks = 1;
  stream_t stream = {};
};

namespace detail {

// This process's ranks, which are numbered through its GPUs in order.
struct topology {
  std::vector<gpu_ranks> gpus;
  unsigned first_rank = 0, own_ranks = 0;
  unsigned ranks = 0;  // of all processes

  // Runs `work(index)` for each GPU, with that GPU current, until one fails.
  template <class Work>
  status each_gpu(Work&& work) const {
    for (size_t i = 0; i < gpus.size(); ++i) {
      WAVESYNC_TRY(on_device(gpus[i].device, [&] { return work(i); }));
    }
    return {};
  }
};

// An area is the same number of bytes in every rank, which start as zero and serve one use. None is
// freed before the communicator is: a graph may still use one that has been replaced by a larger.
class rank_areas {
 public:
  // The uses before these are the ring and the tree of each protocol.
  static constexpr unsigned signals = 6, scratch = 7, arrays = 8, uses = 9;

  size_t bytes(unsigned use) const { return areas_[use].bytes; }

  rank_area on(size_t gpu, unsigned use) const {
    const area& is = areas_[use];
    return {is.tables.empty() ? nullptr : is.tables[gpu], is.offset};
  }

  // Allocates, on streams of its own, if the area is smaller.
  status reserve(const topology& where, unsigned use, size_t needed) {
    if (needed <= bytes(use)) return {};
    area grown{{}, 0, larger(needed, 2 * bytes(use))};
    const placement kind = where.gpus.size() > 1 ? placement::peer : placement::device;
    std::vector<owned_bytes> windows;
    const relaxed_capture may_allocate;
    WAVESYNC_TRY(where.each_gpu([&](size_t gpu) {
      return off_stream([&](stream_t stream) -> status {
        for (unsigned rank = 0; rank < where.gpus[gpu].ranks; ++rank) {
          WAVESYNC_TRY(assign(windows.emplace_back(), allocate_bytes(grown.bytes, stream, kind)));
        }
        return {};
      });
    }));
    WAVESYNC_TRY(adopt(where, windows, grown.tables));
    areas_[use] = grown;
    return {};
  }

  // Ranks in several processes cannot allocate in step. They lay out one window each beforehand.
  // Returns its size so far.
  size_t lay_out(unsigned use, size_t bytes) {
    areas_[use] = {{}, laid_out_, bytes};
    return laid_out_ += round_up(bytes, area_alignment);
  }

  status use_windows(const topology& where, const std::vector<owned_bytes>& windows) {
    std::vector<char* const*> tables;
    WAVESYNC_TRY(adopt(where, windows, tables));
    for (area& one : areas_) one.tables = tables;
    return {};
  }

 private:
  struct area {
    std::vector<char* const*> tables;  // on each GPU, the windows of all ranks
    size_t offset = 0, bytes = 0;
  };

  status adopt(const topology& where, const std::vector<owned_bytes>& windows,
               std::vector<char* const*>& tables) {
    std::vector<char*> addresses;
    for (const owned_bytes& window : windows) addresses.push_back(window.get());
    WAVESYNC_TRY(where.each_gpu([&](size_t) {
      return off_stream([&](stream_t stream) {
        buffer<char*>& table = tables_.emplace_back();
        WAVESYNC_TRY(assign(table, buffer<char*>::create(addresses.size(), stream)));
        tables.push_back(table.data());
        return copy(table.data(), addresses.data(), addresses.size(), stream);
      });
    }));
    windows_.insert(windows_.end(), windows.begin(), windows.end());
    return {};
  }

  area areas_[uses];
  size_t laid_out_ = 0;
  std::vector<owned_bytes> windows_;
  std::vector<buffer<char*>> tables_;
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
