// SELECT customer, SUM(cents) FROM sales GROUP BY customer, in batches, without knowing the number
// of customers beforehand.
#include <inttypes.h>
#include <stdio.h>
#include <wavesync/wavesync.h>

#include <algorithm>
#include <vector>

namespace ws = wavesync;

constexpr size_t batches = 10, batch_rows = 50'000;

// Stands for reading a batch. Each one brings new customers.
struct read_sale {
  uint64_t* customers;
  int64_t* cents;
  size_t batch;

  WAVESYNC_DEVICE void operator()(size_t i) const {
    customers[i] = i % (1000 * (batch + 1));
    cents[i] = 100 + i % 7;
  }
};

ws::status sum_sales() {
  auto totals = ws::unordered_map<uint64_t, int64_t>::create(batch_rows);
  auto customers = ws::buffer<uint64_t>::create(batch_rows);
  auto cents = ws::buffer<int64_t>::create(batch_rows);
  WAVESYNC_TRY(totals);
  WAVESYNC_TRY(customers);
  WAVESYNC_TRY(cents);
  uint64_t* const keys = customers.value.data();
  int64_t* const values = cents.value.data();

  size_t groups = 0;
  for (size_t batch = 0; batch < batches; ++batch) {
    WAVESYNC_TRY(ws::for_each_index(batch_rows, read_sale{keys, values, batch}));
    // Any row may start a group.
    if (groups + batch_rows > totals.value.capacity()) {
      WAVESYNC_TRY(totals.value.reserve(2 * (groups + batch_rows)));
    }
    const auto added = totals.value.insert_or_apply(keys, values, batch_rows, ws::sum{});
    WAVESYNC_TRY(added);
    groups += added.value;
  }

  auto group_keys = ws::buffer<uint64_t>::create(groups);
  auto group_sums = ws::buffer<int64_t>::create(groups);
  WAVESYNC_TRY(group_keys);
  WAVESYNC_TRY(group_sums);
  WAVESYNC_TRY(totals.value.copy_to(group_keys.value.data(), group_sums.value.data(), groups));
  std::vector<int64_t> sums(groups);
  WAVESYNC_TRY(ws::copy(sums.data(), group_sums.value.data(), groups));
  printf("%zu customers, of whom the best spent %" PRId64 " cents\n", groups,
         *std::max_element(sums.begin(), sums.end()));
  return {};
}

int main() {
  const ws::status summed = sum_sales();
  if (!summed.ok()) fprintf(stderr, "%s\n", summed.message);
  return !summed.ok();
}
