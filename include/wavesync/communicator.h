// Collectives called from the host, among ranks that are GPUs or sets of workgroups on a GPU.
#pragma once

#include "collective_options.h"
#include "detail/rank_set.h"

WAVESYNC_BEGIN_NAMESPACE

// One call enqueues a collective for all ranks of this process, and takes the arrays of each. It
// may be captured in a graph. Host threads may each use a communicator of their own; only abort()
// may be called while another call on the same one is running.
class communicator {
 public:
  static constexpr unsigned max_ranks = detail::rank_set::max_ranks;

  // All ranks, in this process.
  static result<communicator> create(std::vector<gpu_ranks> gpus,
                                     const channel_options& options = {}) {
    WAVESYNC_TRY(detail::check_options(options));
    communicator made;
    made.set_.options = options;
    WAVESYNC_TRY(made.set_.place_all(std::move(gpus)));
    return made;
  }

  // One rank, on the current GPU. Pass its handle() to all the others, and then join().
  static result<communicator> create_rank(unsigned rank, unsigned ranks, stream_t stream = {},
                                          const channel_options& options = {}) {
    WAVESYNC_TRY(detail::check_options(options));
    communicator made;
    made.set_.options = options;
    WAVESYNC_TRY(made.set_.place_one(rank, ranks, stream));
    return made;
  }

  rank_handle handle() const { return set_.handle; }

  // Takes the handles of all ranks, in their order. It waits for nobody.
  status join(const std::vector<rank_handle>& handles) { return set_.join(handles); }

  unsigned ranks() const { return set_.where.ranks; }

  // Every rank's output gets the reduction of all inputs. The two may be the same array.
  template <class T, class Op>
  status all_reduce(const std::vector<rank_arrays<T>>& arrays, size_t count, Op op,
                    const all_reduce_options& options = {}) {
    WAVESYNC_TRY(check_call(arrays, count, options.groups));
    if (count == 0 || ranks() == 1) return copy_alone(arrays[0], count);
    const bool has_links = set_.where.gpus.size() > 1 || set_.window;
    const all_reduce_plan plan = plan_all_reduce(
        count * sizeof(T), ranks(), has_links && set_.options.assume_whole_lines, options);
    const auto over = [&](auto line) {
      using Protocol = decltype(line);
      const bool is_pinned = options.groups != 0;
      return plan.by == algorithm::ring
                 ? all_reduce_by<algorithm::ring, Protocol>(plan, is_pinned, arrays, count, op)
                 : all_reduce_by<algorithm::tree, Protocol>(plan, is_pinned, arrays, count, op);
    };
    if (plan.over != protocol::ll128)
      return plan.over == protocol::ll ? over(ll{}) : over(simple{});
    const int device = set_.where.gpus[0].device;
    WAVESYNC_TRY(detail::check_whole_lines(has_links, device, set_.options));
    return over(ll128{});
  }

  // Each input has ranks() slices of `count` elements, and rank r's output gets the reduction of
  // all slices r. The output may be slice r of the rank's input.
  template <class T, class Op>
  status reduce_scatter(const std::vector<rank_arrays<T>>& arrays, size_t count, Op op,
                        const reduce_scatter_options& options = {}) {
    WAVESYNC_TRY(check_call(arrays, count, options.groups));
    return move_slices<T>(arrays, detail::slicing::reduce_scatter(count), op, options);
  }

  // Slice r of every output gets the `count` elements of rank r's input, which may be that slice of
  // its own output.
  template <class T>
  status all_gather(const std::vector<rank_arrays<T>>& arrays, size_t count,
                    const exchange_options& options = {}) {
    WAVESYNC_TRY(check_call(arrays, count, options.groups));
    return exchange(arrays, detail::slicing::all_gather(units_in<T>(count)), options);
  }

  // Every output gets the input of `root`, which may be its output. The other inputs are not used.
  template <class T>
  status broadcast(std::vector<rank_arrays<T>> arrays, size_t count, unsigned root,
                   const exchange_options& options = {}) {
    if (root >= ranks()) return {errc::invalid_argument, "the root is no rank"};
    for (size_t i = 0; i < arrays.size(); ++i) {
      if (set_.where.first_rank + i != root) arrays[i].input = arrays[i].output;
    }
    WAVESYNC_TRY(check_call(arrays, count, options.groups));
    return exchange(arrays, detail::slicing::broadcast(units_in<T>(count), root), options);
  }

  // Slice s of rank r's output gets slice r of rank s's input. The two may be the same array.
  template <class T>
  status all_to_all(const std::vector<rank_arrays<T>>& arrays, size_t count,
                    exchange_options options = {}) {
    WAVESYNC_TRY(check_call(arrays, count, options.groups));
    for (const rank_arrays<T>& rank : arrays) {
      if (rank.input == rank.output) options.how = tier::put;
    }
    return exchange(arrays, detail::slicing::all_to_all(units_in<T>(count)), options);
  }

  // Waits for the collectives so far, and says whether their results can be used.
  status wait() const {
    const detail::topology& where = set_.where;
    WAVESYNC_TRY(where.each_gpu([&](size_t gpu) { return synchronize(where.gpus[gpu].stream); }));
    return check_running();
  }

  // Ends every wait of this process's collectives. All later calls fail.
  void abort() const { set_.abort.raise(); }

 private:
  using areas = detail::rank_areas;

  // What is only copied moves as integers, so that few kernels serve all types.
  template <class T>
  using unit_of = detail::word_for<char[detail::smaller<size_t>(alignof(T), 8)]>;

  template <class T>
  static size_t units_in(size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    return count * (sizeof(T) / sizeof(unit_of<T>));
  }

  template <class T>
  static std::vector<rank_arrays<void>> untyped(const std::vector<rank_arrays<T>>& arrays) {
    std::vector<rank_arrays<void>> all;
    for (const rank_arrays<T>& rank : arrays) all.push_back({rank.input, rank.output});
    return all;
  }

  status check_running() const {
    return set_.abort.raised() ? status{errc::aborted, "the communicator was aborted"} : status{};
  }

  template <class T>
  status check_call(const std::vector<rank_arrays<T>>& arrays, size_t count,
                    unsigned groups) const {
    if (arrays.empty() || arrays.size() != set_.where.own_ranks) {
      return {errc::invalid_argument, "each rank of this process needs one input and one output"};
    }
    if (!set_.is_connected) return {errc::invalid_argument, "the rank has not joined the others"};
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
    return set_.where.each_gpu([&](size_t gpu) {
      return detail::copy_bytes(rank.output, rank.input, count * sizeof(T),
                                set_.where.gpus[gpu].stream);
    });
  }

  template <algorithm By, class Protocol, class T, class Op>
  status all_reduce_by(all_reduce_plan plan, bool is_pinned,
                       const std::vector<rank_arrays<T>>& arrays, size_t count, Op op) {
    using body = detail::all_reduce_body<By, Protocol, T, Op>;
    const result<shape> grid = set_.fit<body>(plan.groups, is_pinned);
    WAVESYNC_TRY(grid);
    const unsigned use = set_.mesh_use(By, plan.over);
    WAVESYNC_TRY(set_.reserve(use, set_.mesh_bytes(By, grid.value.groups)));
    return set_.launch_all(grid.value, untyped(arrays), [&](size_t gpu, const auto& layout) {
      return body{layout, set_.mesh_in(set_.areas.on(gpu, use)), count, op};
    });
  }

  template <class T>
  status exchange(const std::vector<rank_arrays<T>>& arrays, detail::slicing slices,
                  const exchange_options& options) {
    return move_slices<unit_of<T>>(arrays, slices, detail::no_reduction{}, options);
  }

  template <class Unit, class T, class Op>
  status move_slices(const std::vector<rank_arrays<T>>& arrays, detail::slicing slices, Op op,
                     const exchange_options& options) {
    reduce_scatter_plan plan = plan_reduce_scatter(slices.count * sizeof(Unit), options.groups);
    plan.how = options.how.value_or(set_.window ? tier::put : plan.how);
    if (set_.window && plan.how == tier::direct) {
      return {errc::unsupported, "a rank cannot read the arrays of another process"};
    }
    const result<size_t> scratch =
        reduce_scatter_scratch_bytes(plan.how, ranks(), slices.count, sizeof(Unit));
    WAVESYNC_TRY(scratch);
    if (slices.count == 0 || ranks() == 1) {
      return copy_alone(arrays[0], slices.count * sizeof(Unit) / sizeof(T));
    }
    if (!set_.window) WAVESYNC_TRY(set_.reserve(areas::scratch, scratch.value));
    const auto launch = plan.how == tier::direct
                            ? &communicator::launch_slices<tier::direct, Unit, Op>
                            : &communicator::launch_slices<tier::put, Unit, Op>;
    const size_t end = slices.count, piece = set_.window ? set_.piece_bytes() / sizeof(Unit) : end;
    for (; slices.first < end; slices.first += piece) {
      slices.count = detail::smaller(piece, end - slices.first);
      const status launched =
          (this->*launch)(untyped(arrays), slices, op, plan.groups, options.groups != 0);
      if (!launched.ok() && slices.first != 0) abort();  // the call cannot be repeated
      WAVESYNC_TRY(launched);
    }
    return {};
  }

  template <tier How, class Unit, class Op>
  status launch_slices(const std::vector<rank_arrays<void>>& arrays, detail::slicing slices, Op op,
                       unsigned groups, bool is_pinned) {
    using body = detail::slices_body<How, Unit, Op>;
    const result<shape> grid = set_.fit<body>(groups, is_pinned);
    WAVESYNC_TRY(grid);
    WAVESYNC_TRY(set_.reserve(areas::signals, set_.signal_bytes(grid.value.groups)));
    return set_.launch_all(grid.value, arrays, [&](size_t gpu, const auto& layout) {
      return body{layout,
                  set_.areas.on(gpu, areas::scratch),
                  set_.areas.on(gpu, areas::signals),
                  set_.abort.token(),
                  slices,
                  op};
    });
  }

  detail::rank_set set_;
};

WAVESYNC_END_NAMESPACE
