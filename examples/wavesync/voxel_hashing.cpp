// Voxel hashing: the points of a depth image fall into blocks of 8 x 8 x 8 voxels, and only blocks
// that a point touches get memory. Blocks that have left the view give theirs back.
#include <math.h>
#include <stdio.h>
#include <wavesync/wavesync.h>

namespace ws = wavesync;

constexpr unsigned width = 320, height = 240, frames = 8;
constexpr unsigned side = 8, block_count = 400;
constexpr float voxel_size = 0.02f;

struct block_position {
  int x, y, z;
};

struct voxel_block {
  uint32_t last_frame;
  uint32_t hits[side * side * side];
};

using block_map = ws::unordered_map<block_position, uint32_t>;

template <class T>
WAVESYNC_DEVICE ws::atomic_ref<T, ws::scope::agent> shared(T& object) {
  return ws::atomic_ref<T, ws::scope::agent>(object);
}

struct free_block {
  ws::vector_view<uint32_t> unused;

  WAVESYNC_DEVICE void operator()(size_t block) const { unused.push_back(block); }
};

// The camera moves along a wavy wall. True if the point got no block.
struct integrate_point {
  block_map::view_type map;
  ws::vector_view<uint32_t> unused;
  voxel_block* blocks;
  uint32_t frame;

  WAVESYNC_DEVICE bool operator()(size_t pixel) const {
    const float x = frame + pixel % width * 0.005f, y = pixel / width * 0.005f;
    const float z = 2 + 0.3f * sinf(3 * x);
    const unsigned vx = x / voxel_size, vy = y / voxel_size, vz = z / voxel_size;
    const block_position at{int(vx / side), int(vy / side), int(vz / side)};

    // Hundreds of points want the same block, and only the one that adds it takes memory.
    map.insert_with(at, [&](uint32_t& block) { return unused.pop_back(block); });
    uint32_t block;
    if (!map.find(at, block)) return true;
    shared(blocks[block].last_frame).store(frame, ws::order::relaxed);
    const unsigned voxel = (vz % side * side + vy % side) * side + vx % side;
    shared(blocks[block].hits[voxel]).fetch_add(1, ws::order::relaxed);
    return false;
  }
};

// A table must not change during for_each, so the blocks are only listed here.
struct retire_old_block {
  ws::vector_view<block_position> retired;
  ws::vector_view<uint32_t> unused;
  voxel_block* blocks;
  uint32_t frame;

  WAVESYNC_DEVICE void operator()(const block_position& at, uint32_t block) const {
    if (blocks[block].last_frame == frame) return;
    blocks[block] = {};
    retired.push_back(at);
    unused.push_back(block);
  }
};

ws::status scan() {
  auto map = block_map::create(2 * block_count);
  auto unused = ws::vector<uint32_t>::create(block_count);
  auto retired = ws::vector<block_position>::create(block_count);
  auto blocks = ws::buffer<voxel_block>::create(block_count);
  WAVESYNC_TRY(map);
  WAVESYNC_TRY(unused);
  WAVESYNC_TRY(retired);
  WAVESYNC_TRY(blocks);
  WAVESYNC_TRY(ws::for_each_index(block_count, free_block{unused.value.view()}));

  for (uint32_t frame = 0; frame < frames; ++frame) {
    const auto dropped = ws::sum_over(
        width * height,
        integrate_point{map.value.view(), unused.value.view(), blocks.value.data(), frame});
    WAVESYNC_TRY(dropped);
    if (dropped.value != 0) return {ws::errc::full, "the blocks have run out"};

    WAVESYNC_TRY(map.value.for_each(
        retire_old_block{retired.value.view(), unused.value.view(), blocks.value.data(), frame}));
    const auto count = retired.value.size();
    WAVESYNC_TRY(count);
    WAVESYNC_TRY(map.value.erase_async(retired.value.data(), count.value));
    WAVESYNC_TRY(retired.value.clear());
  }

  const auto in_use = map.value.size();
  const auto free = unused.value.size();
  WAVESYNC_TRY(in_use);
  WAVESYNC_TRY(free);
  printf("%u frames: %zu blocks in use, %zu free\n", frames, size_t(in_use.value), free.value);
  return {};
}

int main() {
  const ws::status scanned = scan();
  if (!scanned.ok()) fprintf(stderr, "%s\n", scanned.message);
  return !scanned.ok();
}
