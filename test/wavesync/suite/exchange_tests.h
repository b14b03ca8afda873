#pragma once

#include "collective_tests.h"

enum class collective { all_reduce, reduce_scatter, all_gather, broadcast, all_to_all };

inline constexpr collective collectives[] = {collective::all_reduce, collective::reduce_scatter,
                                             collective::all_gather, collective::broadcast,
                                             collective::all_to_all};

// One rank's part in one collective of floats. Its array is the input, the output and a guard.
class rank_work {
 public:
  rank_work(collective kind, unsigned rank, unsigned ranks, size_t count, bool in_place)
      : kind_(kind), rank_(rank), ranks_(ranks), count_(count) {
    const bool gathers = kind == collective::all_gather,
               scatters = kind == collective::reduce_scatter;
    inputs_ = scatters || kind == collective::all_to_all ? ranks * count : count;
    outputs_ = gathers || kind == collective::all_to_all ? ranks * count : count;
    input_ = in_place && gathers ? rank * count : 0;
    output_ = !in_place ? inputs_ + 1 : scatters ? rank * count : 0;
    memory_ = zeros<float>(inputs_ + 1 + outputs_ + 1);
  }

  ws::rank_arrays<float> arrays() const {
    return {memory_.data() + input_, memory_.data() + output_};
  }

  void fill(unsigned round, ws::stream_t stream = {}) {
    round_ = round;
    MUST(ws::copy(memory_.data(), filled().data(), memory_.size(), stream));
  }

  // The output is right, or with `ran` false as it was; nothing else has changed.
  void check(bool ran = true, ws::stream_t stream = {}) const {
    std::vector<float> expected = filled(), got(expected.size());
    for (size_t i = 0; ran && i < outputs_; ++i) expected[output_ + i] = result(i);
    MUST(ws::copy(got.data(), memory_.data(), got.size(), stream));
    CHECK(got == expected);
  }

  ws::status start(ws::communicator& all, const std::vector<ws::rank_arrays<float>>& arrays,
                   ws::exchange_options options) const {
    switch (kind_) {
      case collective::all_reduce:
        return all.all_reduce(arrays, count_, ws::sum{}, {{}, {}, options.groups});
      case collective::reduce_scatter:
        return all.reduce_scatter(arrays, count_, ws::sum{}, options);
      case collective::all_gather:
        return all.all_gather(arrays, count_, options);
      case collective::broadcast:
        return all.broadcast(arrays, count_, ranks_ - 1, options);
      default:
        return all.all_to_all(arrays, count_, options);
    }
  }

 private:
  float given(unsigned rank, size_t i) const { return noise(i, rank + 1000 * round_) % 1000; }

  std::vector<float> filled() const {
    std::vector<float> values(memory_.size(), -1);
    for (size_t i = 0; i < inputs_; ++i) values[input_ + i] = given(rank_, i);
    return values;
  }

  float result(size_t i) const {
    if (kind_ == collective::broadcast) return given(ranks_ - 1, i);
    if (kind_ == collective::all_gather) return given(i / count_, i % count_);
    if (kind_ == collective::all_to_all) return given(i / count_, rank_ * count_ + i % count_);
    const size_t at = kind_ == collective::reduce_scatter ? rank_ * count_ + i : i;
    float total = 0;
    for (unsigned peer = 0; peer < ranks_; ++peer) total += given(peer, at);
    return total;
  }

  collective kind_;
  unsigned rank_, ranks_, round_ = 0;
  size_t count_, inputs_, outputs_, input_, output_;
  ws::buffer<float> memory_;
};

// The parts of all ranks of one process. From `split` on, they are on the second GPU.
struct collective_work {
  collective_work(collective kind, unsigned ranks, size_t count, bool in_place,
                  unsigned split = ~0u) {
    for (unsigned rank = 0; rank < ranks; ++rank) {
      MUST(ws::on_device(rank >= split, [&] {
        return parts.emplace_back(kind, rank, ranks, count, in_place).fill(0), ws::status{};
      }));
    }
  }

  ws::status start(ws::communicator& all, ws::exchange_options options) const {
    std::vector<ws::rank_arrays<float>> arrays;
    for (const rank_work& part : parts) arrays.push_back(part.arrays());
    return parts[0].start(all, arrays, options);
  }

  void fill(unsigned round) {
    for (rank_work& part : parts) part.fill(round);
  }

  void check(bool ran = true) const {
    for (const rank_work& part : parts) part.check(ran);
  }

  std::vector<rank_work> parts;
};

inline void check_exchange(collective kind) {
  unsigned variant = 0;
  for (const unsigned ranks : rank_counts()) {
    auto all = make_communicator(ranks);
    const unsigned split = MUST(ws::device_count()) > 1 ? ranks - ranks / 2 : ranks;
    for (const size_t count : element_counts()) {
      for (const ws::tier how : {ws::tier::direct, ws::tier::put}) {
        const collective_work work(kind, ranks, count, variant++ % 3 == 0, split);
        MUST(work.start(all, {2, how}));
        MUST(all.wait());
        work.check();
      }
    }
  }
}

TEST(all_gather_in_both_tiers) { check_exchange(collective::all_gather); }
TEST(broadcast_in_both_tiers) { check_exchange(collective::broadcast); }
TEST(all_to_all_in_both_tiers) { check_exchange(collective::all_to_all); }

TEST(exchanges_move_any_type) {
  struct pixel {
    float red, green, blue;
  };
  auto all = MUST(ws::communicator::create({{0, 2}}));
  const auto memory = upload<pixel>({{1, 2, 3}, {}, {}, {4, 5, 6}});
  pixel* const at = memory.data();
  const std::vector<ws::rank_arrays<pixel>> arrays{{at, at}, {at + 3, at + 2}};
  MUST(all.all_gather(arrays, 1, {1}));
  CHECK(same_bits(download(memory), {{1, 2, 3}, {4, 5, 6}, {1, 2, 3}, {4, 5, 6}}));
  MUST(all.broadcast<pixel>({{nullptr, at}, {at + 3, at + 2}}, 1, 1, {1}));
  CHECK(same_bits(download(memory), std::vector<pixel>(4, {4, 5, 6})));
  CHECK(all.broadcast(arrays, 1, 2).code == errc::invalid_argument);
  CHECK(all.all_to_all(arrays, SIZE_MAX / 16).code == errc::invalid_argument);
}

TEST(collectives_of_more_ranks_than_arguments_hold) {
  const unsigned ranks = size.items < 1000 ? 17 : 130;
  auto all = MUST(ws::communicator::create({{0, ranks}}, {2, 256}));
  for (const collective kind : {collective::all_reduce, collective::broadcast}) {
    const collective_work work(kind, ranks, 3, false);
    MUST(work.start(all, {1, ws::tier::direct}));
    MUST(all.wait());
    work.check();
  }
}
