// The tests of wavesync. This one file builds as C++, as HIP and as CUDA.
//
//   suite [--size small|medium|large] [--list] [NAME_PREFIX...]
//
// WAVESYNC_TEST_ALL_TYPES adds other types and operators, which are slow to build.

#include <cstring>

#include "atomic_tests.h"
#include "bitset_tests.h"
#include "channel_tests.h"
#include "collective_tests.h"
#include "exchange_tests.h"
#include "hash_tests.h"
#include "lock_tests.h"
#include "map_update_tests.h"
#include "process_tests.h"
#include "runtime_tests.h"
#include "sequence_tests.h"
#include "stream_tests.h"

namespace {

bool set_size(const std::string& name) {
  if (name == "small") size = {{3, 70}, 3, 300};
  if (name == "medium") size = {{8, 100}, 400, 20'000};
  if (name == "large") size = {{264, 250}, 40, 2'000'000};
  return name == "small" || name == "medium" || name == "large";
}

bool passes(const test& one) {
  try {
    one.run();
    std::printf("ok   %s\n", one.name);
    return true;
  } catch (const failure& failed) {
    std::printf("FAIL %s\n     %s:%d: %s\n", one.name, failed.file, failed.line,
                failed.what.c_str());
    return false;
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  set_size("medium");
  if (argc == 2 && second_rank && std::strcmp(argv[1], second_rank_flag) == 0) {
    return !passes({second_rank_flag, second_rank});
  }
  bool lists = false;
  std::vector<std::string> prefixes;
  for (int i = 1; i < argc; ++i) {
    if (std::strcmp(argv[i], "--list") == 0) {
      lists = true;
    } else if (std::strcmp(argv[i], "--size") != 0) {
      prefixes.push_back(argv[i]);
    } else if (++i == argc || !set_size(argv[i])) {
      std::fprintf(stderr, "--size takes small, medium or large\n");
      return 2;
    }
  }

  int chosen = 0, failed = 0;
  for (const test& one : all()) {
    const auto names_it = [&](const std::string& prefix) {
      return std::strncmp(one.name, prefix.c_str(), prefix.size()) == 0;
    };
    if (!prefixes.empty() && std::none_of(prefixes.begin(), prefixes.end(), names_it)) continue;
    ++chosen;
    if (lists) std::puts(one.name);
    if (!lists && !passes(one)) ++failed;
  }
  if (chosen == 0) {
    std::fprintf(stderr, "no test has such a name\n");
    return 2;
  }
  if (!lists) std::printf("%d of %d tests passed\n", chosen - failed, chosen);
  return failed != 0;
}
