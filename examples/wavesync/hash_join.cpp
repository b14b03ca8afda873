// An inner join on a key that repeats on both sides. The map gives a key's last row on the build
// side, and each such row links to the one before it.
#include <stdio.h>
#include <wavesync/wavesync.h>

namespace ws = wavesync;

constexpr size_t build_rows = 30'000, probe_rows = 100'000;
constexpr uint32_t no_row = ~0u;

using row_map = ws::unordered_map<uint64_t, uint32_t>;

struct match {
  uint32_t build_row, probe_row;
};

// Stands for reading a column.
struct read_key {
  uint64_t* keys;
  uint64_t distinct;

  WAVESYNC_DEVICE void operator()(size_t row) const { keys[row] = row % distinct; }
};

struct link_row {
  row_map::view_type last_rows;
  const uint64_t* keys;
  uint32_t* previous;

  WAVESYNC_DEVICE void operator()(size_t row) const {
    previous[row] = no_row;
    last_rows.insert_or_apply(keys[row], row, [&](uint32_t last, uint32_t own) {
      previous[row] = last;
      return own;
    });
  }
};

// Returns the number of matches, and with `Writes` also stores them.
template <bool Writes>
struct probe_row {
  row_map::view_type last_rows;
  const uint32_t* previous;
  const uint64_t* keys;
  ws::vector_view<match> matches;

  WAVESYNC_DEVICE uint64_t operator()(size_t row) const {
    uint64_t count = 0;
    uint32_t other = no_row;
    for (last_rows.find(keys[row], other); other != no_row; other = previous[other]) {
      if (Writes) matches.push_back({other, uint32_t(row)});
      ++count;
    }
    return count;
  }
};

ws::status join() {
  auto build_keys = ws::buffer<uint64_t>::create(build_rows);
  auto probe_keys = ws::buffer<uint64_t>::create(probe_rows);
  auto links = ws::buffer<uint32_t>::create(build_rows);
  auto map = row_map::create(2 * build_rows);
  WAVESYNC_TRY(build_keys);
  WAVESYNC_TRY(probe_keys);
  WAVESYNC_TRY(links);
  WAVESYNC_TRY(map);
  uint64_t *const built = build_keys.value.data(), *const probed = probe_keys.value.data();
  uint32_t* const previous = links.value.data();
  WAVESYNC_TRY(ws::for_each_index(build_rows, read_key{built, 10'000}));
  WAVESYNC_TRY(ws::for_each_index(probe_rows, read_key{probed, 25'000}));

  const row_map::view_type last_rows = map.value.view();
  WAVESYNC_TRY(ws::for_each_index(build_rows, link_row{last_rows, built, previous}));

  // One pass counts, so that the output gets the right size.
  ws::vector<match> matches;
  const auto count =
      ws::sum_over(probe_rows, probe_row<false>{last_rows, previous, probed, matches.view()});
  WAVESYNC_TRY(count);
  auto sized = ws::vector<match>::create(count.value);
  WAVESYNC_TRY(sized);
  matches = std::move(sized.value);
  WAVESYNC_TRY(
      ws::for_each_index(probe_rows, probe_row<true>{last_rows, previous, probed, matches.view()}));

  const auto stored = matches.size();
  WAVESYNC_TRY(stored);
  printf("%zu pairs of rows match\n", stored.value);
  return {};
}

int main() {
  const ws::status joined = join();
  if (!joined.ok()) fprintf(stderr, "%s\n", joined.message);
  return !joined.ok();
}
