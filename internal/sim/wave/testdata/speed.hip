// Integer and memory work for the benchmark: loads, hashing, a table in LDS, a branch and stores.
using u32 = unsigned;
using u64 = unsigned long long;

constexpr u32 threads = 256, items = 1 << 16;

struct Memory {
  u32 input[items], output[items];
};

#ifdef __HIP_DEVICE_COMPILE__
__attribute__((device))
#endif
static void work(Memory* m, u32* bins, u32 thread) {
  for (u32 i = 0; i < 8; i++) bins[i] = 0;
  u64 sum = thread;
  for (u32 i = thread; i < items; i += threads) {
    u32 x = m->input[i] + i;
    x = (x ^ x >> 16) * 0x7feb352d;
    x = (x ^ x >> 15) * 0x846ca68b;
    bins[x >> 29] += x & 255;
    sum += u64(x) * i;
    if (x & 64) sum ^= m->input[x % items];
    m->output[i] = u32(sum >> 7) + bins[i / threads % 8];
  }
}

#ifdef __HIP_DEVICE_COMPILE__
extern "C" __attribute__((global)) void kernel(Memory* m) {
  __attribute__((shared)) u32 bins[threads][8];
  u32 thread = __builtin_amdgcn_workitem_id_x();
  work(m, bins[thread], thread);
}
#else
extern "C" long write(int, const void*, unsigned long);

int main() {
  static Memory m;
  for (int round = 0; round < ROUNDS; round++) {
    for (u32 thread = 0; thread < threads; thread++) {
      u32 bins[8];
      work(&m, bins, thread);
    }
    asm volatile("" : : "r"(&m) : "memory");
  }
  return write(1, &m, sizeof m) != sizeof m;
}
#endif
