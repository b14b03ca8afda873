// Plain C++ on every backend: it owns the vector, and another file runs the kernel.
#include <stdio.h>
#include <wavesync/vector.h>

wavesync::status fill(wavesync::vector_view<int> squares);

static wavesync::status print_size() {
  const auto squares = wavesync::vector<int>::create(10);
  WAVESYNC_TRY(squares);
  WAVESYNC_TRY(fill(squares.value.view()));
  const auto size = squares.value.size();
  printf("%zu squares\n", size.value);
  return size;
}

int main() {
  const wavesync::status printed = print_size();
  if (!printed.ok()) fprintf(stderr, "%s\n", printed.message);
  return !printed.ok();
}
