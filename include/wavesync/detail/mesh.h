// The ranks of a communicator, and the rings and trees of channels between them.
#pragma once

#include <utility>
#include <vector>

#include "../all_reduce.h"
#include "../channel.h"

WAVESYNC_BEGIN_NAMESPACE

// The ranks that one GPU runs, and the stream that their collectives go on.
struct gpu_ranks {
  int device = 0;
  unsigned ranks = 1;
  stream_t stream = {};
};

namespace detail {

// Ranks are numbered through the GPUs in order.
struct topology {
  std::vector<gpu_ranks> gpus;
  std::vector<unsigned> gpu_of_rank;

  unsigned ranks() const { return gpu_of_rank.size(); }
  const gpu_ranks& home(unsigned rank) const { return gpus[gpu_of_rank[rank]]; }

  // Runs `work(index)` for each GPU, with that GPU current, until one fails.
  template <class Work>
  status each_gpu(Work&& work) const {
    for (size_t i = 0; i < gpus.size(); ++i) {
      WAVESYNC_TRY(on_device(gpus[i].device, [&] { return work(i); }));
    }
    return {};
  }
};

// An array of which every GPU has a copy.
template <class T>
class replicated {
 public:
  // Kernels that are already on the streams still see the old values. The size must stay the same.
  status upload(const topology& where, const std::vector<T>& values) {
    copies_.resize(where.gpus.size());
    return where.each_gpu([&](size_t gpu) {
      const stream_t stream = where.gpus[gpu].stream;
      if (!on(gpu)) WAVESYNC_TRY(assign(copies_[gpu], buffer<T>::create(values.size(), stream)));
      return copy_bytes(copies_[gpu].data(), values.data(), values.size() * sizeof(T), stream);
    });
  }

  const T* on(size_t gpu) const { return copies_[gpu].data(); }

 private:
  std::vector<buffer<T>> copies_;
};

// One ring or one tree for each workgroup of a rank.
template <template <class, scope> class Links, class Protocol>
class mesh {
 public:
  using links = Links<Protocol, scope::system>;

  // Replaces the rings or trees by `groups` new ones. No kernel may be using the old ones.
  status rebuild(const topology& where, unsigned groups, abort_token abort,
                 const channel_options& options) {
    mesh grown;
    std::vector<links> table(size_t{groups} * where.ranks());
    const auto connect = [&](unsigned from, unsigned to, view& made) -> status {
      auto created = owned::create(where.home(from).device, where.home(to).device, abort, options);
      WAVESYNC_TRY(created);
      made = created.value.view();
      grown.channels_.push_back(std::move(created.value));
      return {};
    };
    for (size_t first = 0; first < table.size(); first += where.ranks()) {
      WAVESYNC_TRY(wire(&table[first], where.ranks(), connect));
    }
    WAVESYNC_TRY(grown.table_.upload(where, table));
    grown.groups_ = groups;
    *this = std::move(grown);
    return {};
  }

  unsigned groups() const { return groups_; }
  const links* on(size_t gpu) const { return table_.on(gpu); }

 private:
  using owned = channel<Protocol, scope::system>;
  using view = channel_view<Protocol, scope::system>;

  template <class Connect>
  static status wire(ring_links<Protocol, scope::system>* ring, unsigned ranks, Connect connect) {
    for (unsigned rank = 0; rank < ranks; ++rank) {
      const unsigned next = (rank + 1) % ranks;
      ring[rank].rank = rank;
      ring[rank].ranks = ranks;
      WAVESYNC_TRY(connect(rank, next, ring[rank].to_next));
      ring[next].from_previous = ring[rank].to_next;
    }
    return {};
  }

  template <class Connect>
  static status wire(tree_links<Protocol, scope::system>* tree, unsigned ranks, Connect connect) {
    for (unsigned child = 1; child < ranks; ++child) {
      const unsigned parent = (child - 1) / 2;
      WAVESYNC_TRY(connect(child, parent, tree[child].parent.up));
      WAVESYNC_TRY(connect(parent, child, tree[child].parent.down));
      tree[parent].children[(child - 1) % 2] = tree[child].parent;
    }
    return {};
  }

  std::vector<owned> channels_;
  replicated<links> table_;
  unsigned groups_ = 0;
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
