// The header of a bucket, which looks after the keys whose home the bucket is.
//
// Inserts that take the first unused slot on their way all agree on that slot, so any number of
// them may share a home. An insert that reuses an erased slot must have the home to itself, and
// from then on so must all that find no unused slot there.
#pragma once

#include "hash_slots.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// Filling the counts would take some 2^50 probes.
struct bucket_header {
  uint64_t locked : 1;
  uint64_t was_locked : 1;
  uint64_t sharers : 8;
  uint64_t displaced : 27;  // keys of this home that lie in other buckets, or may soon
  uint64_t reach : 27;      // the probes after the home that cover them all
};

// Each `try` starts from the header as it was last seen, and never waits.
class header_ref {
 public:
  template <class Cell>
  WAVESYNC_DEVICE header_ref(bucket<Cell>* buckets, uint32_t home)
      : word_(first_word(buckets, {home, bucket_slots})) {}

  // Announces a key at `distance` from the home.
  WAVESYNC_DEVICE bool try_share(bucket_header seen, uint32_t distance) const {
    return try_change(seen, order::acquire, [&](bucket_header& header) {
      ++header.displaced;
      header.reach = larger<uint32_t>(header.reach, distance);
      return !header.was_locked && ++header.sharers != 0;
    });
  }

  WAVESYNC_DEVICE void unshare(bool added) const {
    word_.fetch_sub(to_word(bucket_header{0, 0, 1, !added, 0}), order::release);
  }

  WAVESYNC_DEVICE bool try_lock(bucket_header& seen) const {
    return try_change(seen, order::acquire, [](bucket_header& header) {
      header.locked = header.was_locked = true;
      return header.sharers == 0;
    });
  }

  // `distance` is that of the key that was added, or 0.
  WAVESYNC_DEVICE void unlock(bucket_header header, uint32_t distance) const {
    header.locked = false;
    header.displaced += distance != 0;
    header.reach = larger<uint32_t>(header.reach, distance);
    word_.store(to_word(header), order::release);
  }

  WAVESYNC_DEVICE bool try_forget_displaced(bucket_header& seen) const {
    const auto forget = [](bucket_header& header) {
      if (--header.displaced == 0) header.reach = 0;
      return true;
    };
    if (try_change(seen, host_order(order::acq_rel), forget)) return true;
    seen = from_bytes<bucket_header>(word_.load(order::relaxed));
    return false;
  }

 private:
  // False if the home is locked, or `change` refuses. Leaves the latest header in `seen`.
  template <class Change>
  WAVESYNC_DEVICE bool try_change(bucket_header& seen, order o, Change change) const {
    for (uint64_t old = to_word(seen);;) {
      seen = from_bytes<bucket_header>(old);
      if (seen.locked || !change(seen)) return false;
      if (word_.compare_exchange(old, to_word(seen), o)) return true;
    }
  }

  atomic_ref<uint64_t, scope::agent> word_;
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
