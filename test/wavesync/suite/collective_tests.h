#pragma once

#include "testing.h"

// Ranks on two GPUs if there are two, with channels so small that every message takes many steps.
inline ws::communicator make_communicator(unsigned ranks) {
  std::vector<ws::gpu_ranks> gpus = {{0, ranks}};
  if (ranks > 1 && MUST(ws::device_count()) > 1) gpus = {{0, ranks - ranks / 2}, {1, ranks / 2}};
  return MUST(ws::communicator::create(gpus, {2, size.items > 100'000 ? 16384u : 256u, true}));
}

// Small whole numbers, so that the order of a reduction does not change its result.
template <class T, class Op>
T contribution(unsigned rank, size_t index) {
  const int number =
      std::is_same_v<Op, ws::product> ? 1 + noise(index, rank) % 2 : noise(index, rank) % 19 - 9;
  return T(number);
}

// The arrays of all ranks for one collective. Each has a guard element behind it, and a skew
// takes it off its alignment.
template <class T, class Op>
class exercise {
 public:
  exercise(unsigned ranks, size_t inputs, size_t outputs, bool in_place, size_t skew)
      : ranks_(ranks), outputs_(outputs), scatters_(inputs != outputs) {
    for (unsigned rank = 0; rank < ranks; ++rank) {
      std::vector<T> values(skew + inputs + 1 + outputs + 1, T(77));
      for (size_t i = 0; i < inputs; ++i) values[skew + i] = contribution<T, Op>(rank, i);
      const int device = rank >= ranks - ranks / 2 && MUST(ws::device_count()) > 1;
      MUST(ws::on_device(device, [&] { return memory_.push_back(upload(values)), ws::status{}; }));
      const size_t output = in_place ? skew + first_input(rank) : skew + inputs + 1;
      arrays.push_back({memory_.back().data() + skew, memory_.back().data() + output});
      before_.push_back(std::move(values));
    }
  }

  // The outputs are right, and nothing else has changed.
  void check() const {
    for (unsigned rank = 0; rank < ranks_; ++rank) {
      std::vector<T> expected = before_[rank];
      T* const output = expected.data() + (arrays[rank].output - memory_[rank].data());
      for (size_t i = 0, at = first_input(rank); i < outputs_; ++i, ++at) {
        output[i] = contribution<T, Op>(0, at);
        for (unsigned peer = 1; peer < ranks_; ++peer)
          output[i] = Op{}(output[i], contribution<T, Op>(peer, at));
      }
      CHECK(same_bits(download(memory_[rank]), expected));
    }
  }

  std::vector<ws::rank_arrays<T>> arrays;

 private:
  size_t first_input(unsigned rank) const { return scatters_ ? rank * outputs_ : 0; }

  unsigned ranks_;
  size_t outputs_;
  bool scatters_;
  std::vector<ws::buffer<T>> memory_;
  std::vector<std::vector<T>> before_;
};

template <class T, class Op>
void check_all_reduce(ws::communicator& all, size_t count, ws::all_reduce_options options,
                      unsigned variant) {
  const exercise<T, Op> work(all.ranks(), count, count, variant & 1, variant / 2 % 2);
  MUST(all.all_reduce(work.arrays, count, Op{}, options));
  MUST(all.wait());
  work.check();
}

template <class T, class Op>
void check_reduce_scatter(ws::communicator& all, size_t count, ws::reduce_scatter_options options,
                          unsigned variant) {
  const exercise<T, Op> work(all.ranks(), all.ranks() * count, count, variant & 1, variant / 2 % 2);
  MUST(all.reduce_scatter(work.arrays, count, Op{}, options));
  MUST(all.wait());
  work.check();
}

inline std::vector<unsigned> rank_counts() {
  if (size.items < 1000) return {2, 4};
  return {1, 2, 3, 4, 7};
}

inline std::vector<size_t> element_counts() {
  if (size.items < 1000) return {3, size.items + 1};
  return {0, 1, 5, 64, size.items / 4 + 1};
}

template <class T, class Op>
void check_every_all_reduce(ws::communicator& all, ws::algorithm by,
                            const std::vector<size_t>& counts) {
  unsigned variant = all.ranks();
  for (const auto over : {ws::protocol::ll, ws::protocol::ll128, ws::protocol::simple}) {
    for (const size_t count : counts) check_all_reduce<T, Op>(all, count, {by, over, 2}, variant++);
  }
}

TEST(all_reduce_by_ring) {
  for (const unsigned ranks : rank_counts()) {
    auto all = make_communicator(ranks);
    check_every_all_reduce<float, ws::sum>(all, ws::algorithm::ring, element_counts());
  }
}

TEST(all_reduce_by_tree) {
  for (const unsigned ranks : rank_counts()) {
    auto all = make_communicator(ranks);
    check_every_all_reduce<float, ws::sum>(all, ws::algorithm::tree, element_counts());
  }
}

TEST(all_reduce_by_default) {
  auto all = MUST(ws::communicator::create({{0, 4}}));
  for (const size_t count : {size_t{1}, size.items, 5 * size.items})
    check_all_reduce<float, ws::sum>(all, count, {}, 0);
  CHECK(ws::plan_all_reduce(2 << 20, 4, true).over == ws::protocol::ll128);
  CHECK(ws::plan_all_reduce(2 << 20, 4, false).over == ws::protocol::simple);
}

TEST(reduce_scatter_in_both_tiers) {
  unsigned variant = 0;
  for (const unsigned ranks : rank_counts()) {
    auto all = make_communicator(ranks);
    for (const size_t count : element_counts()) {
      check_reduce_scatter<float, ws::sum>(all, count, {ranks + 1}, variant);
      check_reduce_scatter<float, ws::sum>(all, count, {2, ws::tier::direct}, variant++);
    }
  }
  auto pair = make_communicator(2);
  for (const unsigned groups : {0, 1})
    check_reduce_scatter<float, ws::sum>(pair, 16 * size.items, {groups}, 0);
}

TEST(reduce_scatter_back_to_back) {
  auto all = make_communicator(3);
  std::vector<exercise<float, ws::sum>> works;
  const size_t count = size.items / 4;
  for (size_t i = 0; i < 4; ++i)
    works.emplace_back(3, 3 * (count - 8 * i), count - 8 * i, false, 0);
  for (size_t i = 0; i < 4; ++i) {
    MUST(all.reduce_scatter(works[i].arrays, count - 8 * i, ws::sum{}, {unsigned(4 - i)}));
  }
  MUST(all.wait());
  for (const auto& work : works) work.check();
}

template <class T, class... Ops>
void check_operators() {
  auto all = make_communicator(3);
  (check_reduce_scatter<T, Ops>(all, 208, {2}, 0), ...);
  (check_reduce_scatter<T, Ops>(all, 203, {2, ws::tier::direct}, 3), ...);
}

TEST(reduce_scatter_of_other_types) {
  check_operators<int8_t, ws::maximum>();
  check_operators<ws::half, ws::sum>();
  check_operators<uint64_t, ws::bit_xor>();
}

#ifdef WAVESYNC_TEST_ALL_TYPES
template <class T, class Op>
void check_type() {
  auto all = make_communicator(3);
  check_every_all_reduce<T, Op>(all, ws::algorithm::ring, {1, 1001, 4096, 4099});
  check_every_all_reduce<T, Op>(all, ws::algorithm::tree, {1, 1001, 4096, 4099});
  check_operators<T, Op>();
}

TEST(collectives_of_all_types) {
  check_type<int8_t, ws::sum>();
  check_type<uint8_t, ws::bit_or>();
  check_type<int16_t, ws::product>();
  check_type<int32_t, ws::minimum>();
  check_type<uint32_t, ws::bit_and>();
  check_type<int64_t, ws::maximum>();
  check_type<ws::half, ws::minimum>();
  check_type<ws::bfloat16, ws::sum>();
  check_type<double, ws::product>();
}
#endif

TEST(reduce_scatter_policy) {
  static_assert(ws::plan_reduce_scatter(1024).groups == 32 &&
                ws::plan_reduce_scatter(1 << 20).groups == 48);
  static_assert(ws::plan_reduce_scatter(1 << 30).how == ws::tier::direct);
  static_assert(ws::plan_reduce_scatter(1024, 15).how == ws::tier::put);
  static_assert(ws::plan_reduce_scatter(1024, 16).how == ws::tier::direct);
  const auto puts_on_device = KERNEL(size_t groups) {
    return ws::plan_reduce_scatter(1024, groups).how == ws::tier::put;
  };
  CHECK(MUST(ws::sum_over(64, puts_on_device)) == 15);

  CHECK(MUST(ws::reduce_scatter_scratch_bytes(ws::tier::direct, 8, 1000, 4)) == 0);
  CHECK(MUST(ws::reduce_scatter_scratch_bytes(ws::tier::put, 8, 1000, 4)) == 7 * 4096);
  for (const size_t count : {SIZE_MAX, SIZE_MAX / 4, SIZE_MAX / 16}) {
    CHECK(ws::reduce_scatter_scratch_bytes(ws::tier::put, 8, count, 4).code ==
          errc::invalid_argument);
  }
}

TEST(collectives_from_two_host_threads) {
  in_threads(2, [](unsigned self) {
    const own_stream stream;
    auto all = MUST(ws::communicator::create({{0, 2 + self, stream.handle}}, {2, 256}));
    check_reduce_scatter<float, ws::sum>(all, size.items / 4, {2}, self);
    check_all_reduce<float, ws::sum>(all, size.items / 4, {{}, {}, 1}, self);
  });
}

TEST(collectives_refuse_bad_calls) {
  CHECK(ws::communicator::create({}).code == errc::invalid_argument);
  CHECK(ws::communicator::create({{0, 0}}).code == errc::invalid_argument);
  CHECK(ws::communicator::create({{0, 1}, {0, 1}}).code == errc::invalid_argument);

  auto all = make_communicator(2);
  const exercise<float, ws::sum> work(2, 8, 4, false, 0);
  const auto code = [&](const std::vector<ws::rank_arrays<float>>& arrays, size_t count,
                        unsigned groups) {
    return all.reduce_scatter(arrays, count, ws::sum{}, {groups}).code;
  };
  CHECK(code({work.arrays[0]}, 4, 1) == errc::invalid_argument);
  CHECK(code({work.arrays[0], {nullptr, nullptr}}, 4, 1) == errc::invalid_argument);
  CHECK(code(work.arrays, SIZE_MAX / 4, 1) == errc::invalid_argument);
  CHECK(code(work.arrays, 4, 257) == errc::invalid_argument);
  CHECK(code(work.arrays, size_t{1} << 58, 1) == errc::out_of_memory);
  CHECK(code(work.arrays, 4, 1) == errc::ok);
  MUST(all.wait());
  work.check();
  all.abort();
  CHECK(code(work.arrays, 4, 1) == errc::aborted && all.wait().code == errc::aborted);

  auto crowd = MUST(ws::communicator::create({{0, 1000}}));
  const std::vector<ws::rank_arrays<float>> arrays(1000, work.arrays[0]);
  CHECK(crowd.reduce_scatter(arrays, 1, ws::sum{}, {200}).code == errc::not_resident);
}
