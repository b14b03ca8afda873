#pragma once

#include <deque>

#include "testing.h"

template <class Sequence>
std::vector<uint32_t> contents(const Sequence& sequence) {
  std::vector<uint32_t> values(MUST(sequence.size()));
  CHECK(MUST(sequence.copy_to(values.data(), values.size())) == values.size());
  return values;
}

template <class Sequence>
void check_filling_and_draining() {
  const own_stream stream;
  for (const size_t capacity : {size_t{0}, size_t{1}, size_t{4096}, size.items + 1}) {
    const auto sequence = MUST(Sequence::create(capacity, stream.handle));
    const auto view = sequence.view();
    const auto has_size = [&](size_t count) {
      return MUST(sequence.size(stream.handle)) == count && MUST(sequence.valid(stream.handle));
    };
    CHECK(sequence.capacity() == capacity && has_size(0));
    const auto push = KERNEL(size_t i) { return view.push_back(i); };
    CHECK(MUST(ws::sum_over(capacity, push)) == capacity && has_size(capacity));
    CHECK(sorted(contents(sequence)) == counting(capacity));
    const auto element = KERNEL(size_t i) { return view[i] + (view.size() == capacity); };
    CHECK(MUST(ws::sum_over(capacity, element)) == capacity * (capacity + 1) / 2);

    const auto pop = KERNEL(size_t) {
      uint32_t value;
      return view.pop_back(value);
    };
    // Whole waves contend for the last place, and then for the last element.
    CHECK(MUST(ws::sum_over(1, pop)) == (capacity != 0));
    CHECK(MUST(ws::sum_over(size.items, push)) == (capacity != 0) && has_size(capacity));
    CHECK(MUST(ws::sum_over(capacity + size.items, pop)) == capacity && has_size(0));
  }
}

TEST(vector_fills_and_drains) { check_filling_and_draining<ws::vector<uint32_t>>(); }
TEST(deque_fills_and_drains) { check_filling_and_draining<ws::deque<uint32_t>>(); }

// Too wide for one access, so that a torn element shows.
struct token {
  uint32_t id, copies[4];
};

WAVESYNC_DEVICE bool push_somewhere(ws::vector_view<token> view, const token& item, bool) {
  return view.push_back(item);
}
WAVESYNC_DEVICE bool pop_somewhere(ws::vector_view<token> view, token& item, bool) {
  return view.pop_back(item);
}
WAVESYNC_DEVICE bool push_somewhere(ws::deque_view<token> view, const token& item, bool front) {
  return front ? view.push_front(item) : view.push_back(item);
}
WAVESYNC_DEVICE bool pop_somewhere(ws::deque_view<token> view, token& item, bool front) {
  return front ? view.pop_front(item) : view.pop_back(item);
}

template <class Sequence>
void check_mixed_operations(size_t capacity) {
  const auto sequence = MUST(Sequence::create(capacity));
  const auto view = sequence.view();
  const auto balances = zeros<int32_t>(size.items);
  int32_t* const balance = balances.data();
  const auto operate = KERNEL(size_t i) {
    const uint32_t id = i, choice = noise(i);
    token item{id, {id, id, id, id}};
    const bool pushes = choice & 1, front = choice & 2;
    if (!(pushes ? push_somewhere(view, item, front) : pop_somewhere(view, item, front))) return 0;
    shared(balance[item.id]).fetch_add(pushes ? 1 : -1, order::relaxed);
    return item.copies[0] == item.id && item.copies[3] == item.id ? 1 : -(1 << 30);
  };
  CHECK(int64_t(MUST(ws::sum_over(size.items, operate))) > 0);
  CHECK(MUST(sequence.valid()));

  std::vector<token> left(capacity);
  left.resize(MUST(sequence.copy_to(left.data(), capacity)));
  std::vector<int32_t> expected(size.items);
  for (const token& item : left) ++expected[item.id];
  CHECK(download(balances) == expected);
}

TEST(vector_keeps_every_element_under_mixed_use) {
  for (const size_t capacity : {size_t{1}, size_t{37}, size.items})
    check_mixed_operations<ws::vector<token>>(capacity);
}

TEST(deque_keeps_every_element_under_mixed_use) {
  for (const size_t capacity : {size_t{1}, size_t{37}, size.items})
    check_mixed_operations<ws::deque<token>>(capacity);
}

TEST(vector_per_lane) {
  const auto even = MUST(ws::vector<uint32_t>::create(100)),
             odd = MUST(ws::vector<uint32_t>::create(100));
  const auto views = upload<ws::vector_view<uint32_t>>({even.view(), odd.view()});
  const auto view = views.data();
  MUST(ws::for_each_index(200, KERNEL(size_t i) { view[i % 2].push_back(i / 2); }));
  CHECK(sorted(contents(even)) == counting(100) && sorted(contents(odd)) == counting(100));
}

TEST(deque_streams_in_order_to_one_consumer) {
  const auto queue = MUST(ws::deque<uint32_t>::create(5));
  const auto view = queue.view();
  const unsigned producers = 3, each = size.rounds * 4;
  const auto faults = zeros<uint32_t>(1);
  uint32_t* const out_of_order = faults.data();
  MUST(ws::launch_resident(
      {producers + 1, 1}, KERNEL() {
        const unsigned self = ws::group_index();
        for (unsigned i = 0; self < producers && i < each; ++i) {
          ws::retry_until([&] { return view.push_back(i * producers + self); });
        }
        uint32_t next[producers] = {}, value = 0;
        for (unsigned i = 0; self == producers && i < producers * each; ++i) {
          ws::retry_until([&] { return view.pop_front(value); });
          *out_of_order += value / producers != next[value % producers]++;
        }
      }));
  CHECK(download(faults)[0] == 0 && MUST(queue.size()) == 0 && MUST(queue.valid()));
}

TEST(deque_in_bulk_matches_the_standard_one) {
  constexpr size_t capacity = 13;
  auto ours = MUST(ws::deque<uint32_t>::create(capacity));
  std::deque<uint32_t> theirs;
  for (uint32_t step = 0; step < 60; ++step) {
    const size_t count = noise(step) % 8;
    const bool pushes = noise(step, 1) & 1, front = noise(step, 2) & 1;
    auto values = counting(count, 10 * step);
    if (pushes) {
      const ws::status pushed =
          front ? ours.push_front(values.data(), count) : ours.push_back(values.data(), count);
      CHECK(pushed.code == (theirs.size() + count > capacity ? errc::full : errc::ok));
      if (pushed.ok())
        theirs.insert(front ? theirs.begin() : theirs.end(), values.begin(), values.end());
    } else {
      const ws::status popped =
          front ? ours.pop_front(values.data(), count) : ours.pop_back(values.data(), count);
      CHECK(popped.ok() == (count <= theirs.size()));
      if (!popped.ok()) continue;
      const auto first = front ? theirs.begin() : theirs.end() - count;
      CHECK(std::equal(values.begin(), values.end(), first));
      theirs.erase(first, first + count);
    }
    CHECK(contents(ours) == std::vector<uint32_t>(theirs.begin(), theirs.end()));
    if (step % 10 == 0) CHECK(MUST(ours.valid()));
  }
  MUST(ours.clear());
  CHECK(MUST(ours.size()) == 0 && MUST(ours.valid()));
}

TEST(vector_is_invalid_after_damage) {
  auto vector = MUST(ws::vector<uint32_t>::create(4096));
  MUST(vector.push_back(counting(4096).data(), 4096));
  CHECK(download(vector.data(), 4096) == counting(4096) && MUST(vector.valid()));
  const auto core = ws::detail::from_bytes<ws::detail::sequence_view<uint32_t>>(vector.view());
  MUST(ws::copy(core.states + 4095, counting(1, ws::detail::owned).data(), 1));
  CHECK(!MUST(vector.valid()));
}
