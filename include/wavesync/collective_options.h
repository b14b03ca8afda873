// What a caller may fix about a collective, and what is chosen when it does not.
#pragma once

#include <optional>

#include "reduce_scatter.h"

WAVESYNC_BEGIN_NAMESPACE

template <class T>
struct rank_arrays {
  const T* input;
  T* output;
};

enum class algorithm { ring, tree };
enum class protocol { ll, ll128, simple };

inline constexpr unsigned max_groups_per_rank = 256;

struct all_reduce_options {
  std::optional<algorithm> by = {};
  std::optional<protocol> over = {};
  unsigned groups = 0;  // for each rank; 0 lets the size decide
};

struct reduce_scatter_options {
  unsigned groups = 0;           // for each rank; 0 lets the size decide
  std::optional<tier> how = {};  // overrides the tier of plan_reduce_scatter
};

using exchange_options = reduce_scatter_options;

// The most that plan_all_reduce chooses, and that ranks in several processes have channels for.
inline constexpr unsigned max_planned_groups = 16;

struct all_reduce_plan {
  algorithm by;
  protocol over;
  unsigned groups;
};

// A tree has fewer hops and a ring moves fewer bytes through its busiest rank. LL has no fences
// but doubles the bytes, and Simple is the reverse. LL128 only pays where a link limits the bytes.
inline all_reduce_plan plan_all_reduce(size_t bytes, unsigned ranks, bool links_keep_lines,
                                       const all_reduce_options& fixed = {}) {
  constexpr size_t kib = 1024;
  const algorithm by = ranks > 3 && bytes <= 128 * kib ? algorithm::tree : algorithm::ring;
  const protocol over = bytes <= 1024 * kib                       ? protocol::ll
                        : links_keep_lines && bytes <= 2048 * kib ? protocol::ll128
                                                                  : protocol::simple;
  const unsigned groups = detail::smaller<size_t>(bytes / (4 * kib) + 1, max_planned_groups);
  return {fixed.by.value_or(by), fixed.over.value_or(over), fixed.groups ? fixed.groups : groups};
}

WAVESYNC_END_NAMESPACE
