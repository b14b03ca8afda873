#include <wavesync/vector.h>

struct push_square {
  wavesync::vector_view<int> squares;
  WAVESYNC_DEVICE void operator()(size_t i) const { squares.push_back(i * i); }
};

wavesync::status fill(wavesync::vector_view<int> squares) {
  return wavesync::for_each_index(100, push_square{squares});
}
