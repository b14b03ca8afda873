// How a communicator sets its ranks up, in one process or in several, and launches on all of them.
#pragma once

#include <mutex>
#include <utility>

#include "../channel.h"
#include "../launch.h"
#include "rank_areas.h"

WAVESYNC_BEGIN_NAMESPACE

// What the other processes need to know of a rank. Pass it to them as bytes.
struct rank_handle {
  detail::shared_name window;
  uint32_t rank, ranks;
  channel_options options;
};

namespace detail {

struct rank_set {
  static constexpr unsigned max_ranks = 65536;

  topology where;
  channel_options options;
  abort_flag abort;
  rank_areas areas;
  bool is_connected = false;
  owned_bytes window;  // only where each process has one rank
  rank_handle handle{};

  status place_all(std::vector<gpu_ranks> gpus) {
    if (gpus.empty()) return {errc::invalid_argument, "there are no ranks"};
    for (size_t i = 0; i < gpus.size(); ++i) {
      if (gpus[i].ranks == 0 || gpus[i].ranks > max_ranks - where.ranks) {
        return {errc::invalid_argument, "each GPU needs a rank, and all together at most 65,536"};
      }
      for (size_t earlier = 0; earlier < i; ++earlier) {
        if (gpus[earlier].device == gpus[i].device) {
          return {errc::invalid_argument, "a GPU is listed twice: give it several ranks instead"};
        }
      }
      where.own_ranks = where.ranks += gpus[i].ranks;
    }
    where.gpus = std::move(gpus);
    WAVESYNC_TRY(where.each_gpu([&](size_t gpu) -> status {
      for (size_t peer = 0; peer < where.gpus.size(); ++peer) {
        if (peer != gpu) WAVESYNC_TRY(enable_peer(where.gpus[peer].device));
      }
      return {};
    }));
    is_connected = true;
    return assign(abort, abort_flag::create());
  }

  status place_one(unsigned rank, unsigned ranks, stream_t stream) {
    if (rank >= ranks || ranks > max_ranks) {
      return {errc::invalid_argument, "the rank must be one of at most 65,536"};
    }
    where = {{{0, 1, stream}}, rank, 1, ranks};
    WAVESYNC_TRY(get_device(&where.gpus[0].device));
    for (const algorithm by : {algorithm::ring, algorithm::tree}) {
      for (const protocol over : {protocol::ll, protocol::ll128, protocol::simple}) {
        if (over == protocol::ll128 && !options.assume_whole_lines) continue;
        areas.lay_out(mesh_use(by, over), mesh_bytes(by, max_planned_groups));
      }
    }
    areas.lay_out(rank_areas::signals, signal_bytes(max_groups_per_rank));
    const size_t bytes = areas.lay_out(rank_areas::scratch, (ranks - 1) * piece_bytes());
    handle = {{}, rank, ranks, options};
    WAVESYNC_TRY(assign(window, allocate_shared(bytes, handle.window)));
    return assign(abort, abort_flag::create());
  }

  status join(const std::vector<rank_handle>& handles) {
    WAVESYNC_TRY(check_handles(handles));
    std::vector<owned_bytes> windows(handles.size(), window);
    WAVESYNC_TRY(where.each_gpu([&](size_t) -> status {
      for (const rank_handle& peer : handles) {
        if (peer.rank != handle.rank)
          WAVESYNC_TRY(assign(windows[peer.rank], open_shared(peer.window)));
      }
      return {};
    }));
    WAVESYNC_TRY(areas.use_windows(where, windows));
    is_connected = true;
    return {};
  }

  static unsigned mesh_use(algorithm by, protocol over) {
    return 2 * unsigned(over) + unsigned(by);
  }

  mesh mesh_in(rank_area area) const {
    return {area, options.slots, options.slot_bytes, abort.token()};
  }

  size_t mesh_bytes(algorithm by, unsigned groups) const {
    const unsigned ports = by == algorithm::ring ? mesh::ring_ports : mesh::tree_ports;
    return mesh_in({}).port_bytes() * ports * groups;
  }

  size_t signal_bytes(unsigned groups) const {
    return reduce_scatter_signal_words(where.ranks, groups) * sizeof(uint32_t);
  }

  // Between processes, the most of a slice that one kernel moves.
  size_t piece_bytes() const {
    return size_t{options.slots} * options.slot_bytes * max_planned_groups;
  }

  status reserve(unsigned use, size_t bytes) {
    if (window && bytes > areas.bytes(use)) {
      return {errc::invalid_argument, "between processes, an all-reduce has at most 16 workgroups"};
    }
    return areas.reserve(where, use, bytes);
  }

  // The shape for one rank with which every GPU holds all its ranks at once. Workgroups get smaller
  // first, and fewer only if neither the caller nor another process counts on their number.
  template <class Body>
  result<shape> fit(unsigned wanted, bool is_pinned) const {
    for (unsigned threads = 512;; threads /= 2) {
      unsigned groups = wanted;
      WAVESYNC_TRY(where.each_gpu([&](size_t gpu) -> status {
        const result<unsigned> limit = max_resident_groups<Body>(threads);
        groups = smaller(groups, limit.value / where.gpus[gpu].ranks);
        return limit;
      }));
      if (groups == wanted) return shape{groups, threads};
      if (threads > 64) continue;
      if (groups != 0 && !is_pinned && !window) return shape{groups, threads};
      return status{errc::not_resident, "the ranks have more workgroups than can run at once"};
    }
  }

  // Launches `body_for(gpu, layout)` on every GPU.
  template <class BodyFor>
  status launch_all(shape each, const std::vector<rank_arrays<void>>& arrays, BodyFor body_for) {
    const bool are_many = arrays.size() > rank_layout::list::capacity;
    if (are_many) WAVESYNC_TRY(reserve(rank_areas::arrays, arrays.size() * sizeof(arrays[0])));
    rank_layout layout{{}, {}, where.own_ranks, where.first_rank, where.ranks, each.groups};
    for (size_t i = 0; !are_many && i < arrays.size(); ++i) layout.few.at[i] = arrays[i];

    const waits_for waits = window ? waits_for::anything : waits_for::own_call;
    const std::unique_lock<std::mutex> turn = take_turn(waits);
    const status launched = where.each_gpu([&](size_t index) -> status {
      const gpu_ranks& gpu = where.gpus[index];
      layout.many = areas.on(index, rank_areas::arrays);
      if (are_many) WAVESYNC_TRY(publish<BodyFor>(arrays, layout, gpu.stream));
      const shape grid{gpu.ranks * each.groups, each.threads};
      WAVESYNC_TRY(start_resident(grid, body_for(index, layout), waits, gpu.stream));
      layout.first_rank += gpu.ranks;
      return {};
    });
    // Those that started would wait for ever.
    if (!launched.ok() && layout.first_rank != where.first_rank) abort.raise();
    return launched;
  }

 private:
  // Collectives that queue behind each other must do so in the same order on every GPU.
  static std::unique_lock<std::mutex> take_turn([[maybe_unused]] waits_for waits) {
#ifndef WAVESYNC_BACKEND_HOST
    static std::mutex order;
    if (waits == waits_for::own_call) return std::unique_lock<std::mutex>(order);
#endif
    return {};
  }

  status check_handles(const std::vector<rank_handle>& handles) const {
    if (!window || is_connected) {
      return {errc::invalid_argument, "only what create_rank has made can join, and only once"};
    }
    if (handles.size() != where.ranks) return {errc::invalid_argument, "each rank needs a handle"};
    for (unsigned rank = 0; rank < where.ranks; ++rank) {
      const rank_handle& peer = handles[rank];
      if (peer.rank != rank || peer.ranks != where.ranks) {
        return {errc::invalid_argument, "the handles are not those of all ranks, in order"};
      }
      if (peer.window.bytes != handle.window.bytes || peer.options.slots != options.slots ||
          peer.options.slot_bytes != options.slot_bytes ||
          peer.options.assume_whole_lines != options.assume_whole_lines) {
        return {errc::invalid_argument, "the ranks have different options"};
      }
    }
    const shared_name& own = handles[handle.rank].window;
    if (!own.owner.is_own() || own.address != window.get()) {
      return {errc::invalid_argument, "this rank's handle is of another communicator"};
    }
    return {};
  }

  // A template only so that a file which launches nothing builds no kernel.
  template <class, class Publish = publish_arrays>
  static status publish(const std::vector<rank_arrays<void>>& arrays, const rank_layout& layout,
                        stream_t stream) {
    Publish body{{}, layout.many, layout.first_rank, 0};
    for (; body.first < arrays.size(); body.first += Publish::list::capacity) {
      const size_t count = smaller<size_t>(arrays.size() - body.first, Publish::list::capacity);
      for (size_t i = 0; i < count; ++i) body.arrays.at[i] = arrays[body.first + i];
      WAVESYNC_TRY(for_each_index(count, body, stream));
    }
    return {};
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
