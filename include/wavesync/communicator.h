// Collectives called from the host, among ranks that are GPUs or sets of workgroups on a GPU.
#pragma once

#include "collective_options.h"
#include "detail/collective_kernels.h"
#include "detail/mesh.h"
#include "launch.h"

WAVESYNC_BEGIN_NAMESPACE

template <class T>
struct rank_arrays {
  const T* input;
  T* output;
};

// One call enqueues a collective for all ranks. Communicators share nothing, so host threads may
// each use their own; only abort() may be called while another call on the same one is running.
class communicator {
 public:
  static constexpr unsigned max_ranks = 65536;

  static result<communicator> create(std::vector<gpu_ranks> gpus,
                                     const channel_options& options = {}) {
    WAVESYNC_TRY(detail::check_options(options));
    communicator made;
    made.options_ = options;
    WAVESYNC_TRY(made.place(std::move(gpus)));
    WAVESYNC_TRY(made.connect());
    return made;
  }

  unsigned ranks() const { return where_.ranks(); }

  // Every rank's output gets the reduction of all inputs. The two may be the same array.
  template <class T, class Op>
  status all_reduce(const std::vector<rank_arrays<T>>& arrays, size_t count, Op op,
                    const all_reduce_options& options = {}) {
    WAVESYNC_TRY(check_call(arrays, count, options.groups));
    if (count == 0 || ranks() == 1) return copy_alone(arrays[0], count);
    const bool links_keep_lines = where_.gpus.size() > 1 && options_.assume_whole_lines;
    const all_reduce_plan plan =
        plan_all_reduce(count * sizeof(T), ranks(), links_keep_lines, options);
    const auto over = [&](auto& meshes) {
      const request size{plan.groups, options.groups != 0};
      return plan.by == algorithm::ring ? all_reduce_on(meshes.rings, size, arrays, count, op)
                                        : all_reduce_on(meshes.trees, size, arrays, count, op);
    };
    if (plan.over == protocol::ll) return over(ll_);
    return plan.over == protocol::ll128 ? over(ll128_) : over(simple_);
  }

  // Each input has ranks() slices of `count` elements, and rank r's output gets the reduction of
  // all slices r. The output may be slice r of the rank's input.
  template <class T, class Op>
  status reduce_scatter(const std::vector<rank_arrays<T>>& arrays, size_t count, Op op,
                        const reduce_scatter_options& options = {}) {
    WAVESYNC_TRY(check_call(arrays, count, options.groups));
    const reduce_scatter_plan plan = plan_reduce_scatter(count * sizeof(T), options.groups);
    const tier how = options.how.value_or(plan.how);
    const result<size_t> scratch = reduce_scatter_scratch_bytes(how, ranks(), count, sizeof(T));
    WAVESYNC_TRY(scratch);
    if (count == 0 || ranks() == 1) return copy_alone(arrays[0], count);
    WAVESYNC_TRY(reserve(scratch_, scratch.value));
    const request size{plan.groups, options.groups != 0};
    return how == tier::direct ? reduce_scatter_by<tier::direct>(size, arrays, count, op)
                               : reduce_scatter_by<tier::put>(size, arrays, count, op);
  }

  // Waits for the collectives so far, and says whether their results can be used.
  status wait() const {
    WAVESYNC_TRY(where_.each_gpu([&](size_t gpu) { return synchronize(where_.gpus[gpu].stream); }));
    return check_running();
  }

  // Ends every wait of the collectives that are running. All later calls fail.
  void abort() const { abort_.raise(); }

 private:
  template <class Protocol>
  struct meshes {
    detail::mesh<ring_links, Protocol> rings;
    detail::mesh<tree_links, Protocol> trees;
  };

  struct request {
    unsigned groups;
    bool pinned;
  };

  status place(std::vector<gpu_ranks> gpus) {
    if (gpus.empty()) return {errc::invalid_argument, "there are no ranks"};
    for (size_t i = 0; i < gpus.size(); ++i) {
      if (gpus[i].ranks == 0 || gpus[i].ranks > max_ranks - ranks()) {
        return {errc::invalid_argument, "each GPU needs a rank, and all together at most 65,536"};
      }
      for (size_t earlier = 0; earlier < i; ++earlier) {
        if (gpus[earlier].device == gpus[i].device) {
          return {errc::invalid_argument, "a GPU is listed twice: give it several ranks instead"};
        }
      }
      where_.gpu_of_rank.resize(ranks() + gpus[i].ranks, i);
    }
    where_.gpus = std::move(gpus);
    return {};
  }

  status connect() {
    WAVESYNC_TRY(where_.each_gpu([&](size_t gpu) -> status {
      for (size_t peer = 0; peer < where_.gpus.size(); ++peer) {
        if (peer != gpu) WAVESYNC_TRY(detail::enable_peer(where_.gpus[peer].device));
      }
      return {};
    }));
    return detail::assign(abort_, abort_flag::create());
  }

  status check_running() const {
    return abort_.raised() ? status{errc::aborted, "the communicator was aborted"} : status{};
  }

  template <class T>
  status check_call(const std::vector<rank_arrays<T>>& arrays, size_t count,
                    unsigned groups) const {
    if (arrays.empty() || arrays.size() != ranks()) {
      return {errc::invalid_argument, "each rank needs one input and one output"};
    }
    for (const rank_arrays<T>& rank : arrays) {
      if (count != 0 && (!rank.input || !rank.output)) {
        return {errc::invalid_argument, "a pointer is null"};
      }
    }
    if (detail::product_overflows(count, sizeof(T))) {
      return {errc::invalid_argument, "the size in bytes overflows"};
    }
    if (groups > max_groups_per_rank) {
      return {errc::invalid_argument, "a rank has at most 256 workgroups"};
    }
    return check_running();
  }

  template <class T>
  status copy_alone(rank_arrays<T> rank, size_t count) const {
    if (count == 0 || rank.input == rank.output) return {};
    return where_.each_gpu([&](size_t gpu) {
      return detail::copy_bytes(rank.output, rank.input, count * sizeof(T),
                                where_.gpus[gpu].stream);
    });
  }

  // Gives every rank at least `size` elements, all zero if they are new.
  template <class T>
  status reserve(std::vector<buffer<T>>& per_rank, size_t size) {
    if (size == 0 || (!per_rank.empty() && per_rank[0].size() >= size)) return {};
    WAVESYNC_TRY(wait());
    per_rank.clear();
    std::vector<buffer<T>> made(ranks());
    const placement kind = where_.gpus.size() > 1 ? placement::peer : placement::device;
    for (unsigned rank = 0; rank < ranks(); ++rank) {
      const gpu_ranks& home = where_.home(rank);
      WAVESYNC_TRY(on_device(home.device, [&] {
        return detail::assign(made[rank], buffer<T>::create(size, home.stream, kind));
      }));
    }
    per_rank = std::move(made);
    return {};
  }

  // The shape for one rank with which every GPU holds all its ranks at once. Workgroups get smaller
  // first, and fewer only if the caller has not fixed their number.
  template <class Body>
  result<shape> fit(request size) const {
    for (unsigned threads = 512;; threads /= 2) {
      unsigned groups = size.groups;
      WAVESYNC_TRY(where_.each_gpu([&](size_t gpu) -> status {
        const result<unsigned> limit = max_resident_groups<Body>(threads);
        groups = detail::smaller(groups, limit.value / where_.gpus[gpu].ranks);
        return limit;
      }));
      if (groups == size.groups) return shape{groups, threads};
      if (threads > 64) continue;
      if (groups != 0 && !size.pinned) return shape{groups, threads};
      return status{errc::not_resident, "the ranks have more workgroups than can run at once"};
    }
  }

  template <class T>
  status publish(const std::vector<rank_arrays<T>>& arrays) {
    std::vector<rank_memory> memory;
    for (unsigned rank = 0; rank < ranks(); ++rank) {
      memory.push_back({arrays[rank].input, arrays[rank].output,
                        scratch_.empty() ? nullptr : scratch_[rank].data(),
                        signals_.empty() ? nullptr : signals_[rank].data()});
    }
    const size_t bytes = memory.size() * sizeof(rank_memory);
    if (!published_.empty() && __builtin_memcmp(memory.data(), published_.data(), bytes) == 0)
      return {};
    published_.clear();
    WAVESYNC_TRY(memory_.upload(where_, memory));
    published_ = std::move(memory);
    return {};
  }

  // Launches `body_for(gpu, layout)` on every GPU.
  template <class BodyFor>
  status launch_all(shape rank_shape, BodyFor body_for) {
    unsigned first_rank = 0;
    const status launched = where_.each_gpu([&](size_t index) -> status {
      const gpu_ranks& gpu = where_.gpus[index];
      const detail::rank_layout layout{memory_.on(index), first_rank, ranks(), rank_shape.groups};
      const shape grid{gpu.ranks * rank_shape.groups, rank_shape.threads};
      WAVESYNC_TRY(launch_resident(grid, body_for(index, layout), gpu.stream));
      first_rank += gpu.ranks;
      return {};
    });
    if (!launched.ok() && first_rank != 0) abort();  // or those that started would wait for ever
    return launched;
  }

  template <class Mesh, class T, class Op>
  status all_reduce_on(Mesh& mesh, request size, const std::vector<rank_arrays<T>>& arrays,
                       size_t count, Op op) {
    using body = detail::all_reduce_body<typename Mesh::links, T, Op>;
    const result<shape> grid = fit<body>(size);
    WAVESYNC_TRY(grid);
    if (mesh.groups() < grid.value.groups) {
      WAVESYNC_TRY(wait());
      WAVESYNC_TRY(mesh.rebuild(where_, grid.value.groups, abort_.token(), options_));
    }
    WAVESYNC_TRY(publish(arrays));
    return launch_all(grid.value, [&](size_t gpu, detail::rank_layout layout) {
      return body{layout, mesh.on(gpu), count, op};
    });
  }

  template <tier How, class T, class Op>
  status reduce_scatter_by(request size, const std::vector<rank_arrays<T>>& arrays, size_t count,
                           Op op) {
    using body = detail::reduce_scatter_body<How, T, Op>;
    const result<shape> grid = fit<body>(size);
    WAVESYNC_TRY(grid);
    WAVESYNC_TRY(reserve(signals_, reduce_scatter_signal_words(ranks(), grid.value.groups)));
    WAVESYNC_TRY(publish(arrays));
    return launch_all(grid.value, [&](size_t, detail::rank_layout layout) {
      return body{layout, abort_.token(), count, op};
    });
  }

  detail::topology where_;
  channel_options options_;
  abort_flag abort_;
  meshes<ll> ll_;
  meshes<ll128> ll128_;
  meshes<simple> simple_;
  std::vector<buffer<unsigned char>> scratch_;
  std::vector<buffer<uint32_t>> signals_;
  std::vector<rank_memory> published_;
  detail::replicated<rank_memory> memory_;
};

WAVESYNC_END_NAMESPACE
