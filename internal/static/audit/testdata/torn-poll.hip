#include "common.h"

struct Message { unsigned data, flag; };
struct Wide { u64 flag, data[3]; };

__global__ void data_then_flag(volatile Message *m, unsigned *out) {
  unsigned data, flag;
  do {
    data = m[TID].data;  // want warning
    flag = m[TID].flag;
  } while (flag != 1);
  out[TID] = data;
}

__global__ void by_atomic_loads(Wide *w, u64 *out, u64 epoch) {
  u64 data;
  do data = LOAD(&w[TID].data[2]);  // want warning
  while (LOAD(&w[TID].flag) != epoch);
  out[TID] = data + 1;
}

__global__ void in_two_arrays(unsigned *values, unsigned *flags, unsigned *out) {
  unsigned data;
  do data = LOAD(values + TID);  // want warning
  while (!LOAD(flags + TID));
  out[TID] = data;
}

__global__ void not_waited_for(unsigned *values, unsigned *flags, unsigned *out) {
  unsigned data, flag;
  do {
    flag = LOAD(flags + TID);
    data = LOAD(values + TID);  // want warning
  } while (!flag);
  out[TID] = data;
}

__global__ void one_half_unchecked(u64 *line, unsigned *out) {
  u64 first, second;
  do {
    first = LOAD(line + 2 * TID);  // want warning
    second = LOAD(line + 2 * TID + 1);
  } while (second >> 32 != 1);
  out[TID] = unsigned(first) + unsigned(second);
}

__global__ void whole_wave(volatile Message *m, unsigned *out) {
  unsigned data, flag;
  do {
    data = m[TID].data;  // want warning
    flag = m[TID].flag;
  } while (__any(flag != 1));
  out[TID] = data;
}

__global__ void with_abort_check(volatile Message *m, int *aborted, unsigned *out, int steps) {
#pragma nounroll
  for (int step = 0; step < steps; step++) {
    unsigned data, flag, spins = 0;
    do {
      data = m[step * 64 + TID].data;  // want warning
      flag = m[step * 64 + TID].flag;
      if (++spins % 1024 == 0 && LOAD(aborted)) break;
    } while (flag != step);
    out[step * 64 + TID] = data;
  }
}

__global__ void in_lds(unsigned *out) {
  __shared__ volatile Message m;
  unsigned data;
  do data = m.data;  // want warning
  while (!m.flag);
  out[TID] = data;
}

// The rest are correct.

__global__ void one_load(volatile line_t *line, unsigned *out) {
  line_t l;
  do l = line[TID];
  while (l[1] != 1 || l[3] != 1);
  out[TID] = l[0] + l[2];
}

__global__ void a_flag_in_each_half(u64 *line, unsigned *out) {
  u64 first, second;
  do {
    first = LOAD(line + 2 * TID);
    second = LOAD(line + 2 * TID + 1);
  } while (first >> 32 != 1 || second >> 32 != 1);
  out[TID] = unsigned(first) + unsigned(second);
}

__global__ void flag_then_data(Message *m, unsigned *out) {
  unsigned data, flag;
  do {
    flag = ACQUIRE(&m[TID].flag);
    data = LOAD(&m[TID].data);
  } while (flag != 1);
  out[TID] = data;
}

__global__ void data_after_the_loop(Message *m, unsigned *out) {
  while (!ACQUIRE(&m[TID].flag)) {}
  out[TID] = m[TID].data;
}

__global__ void sequence_lock(Message *m, unsigned *out) {
  unsigned before, data;
  do {
    before = ACQUIRE(&m->flag);
    data = LOAD(&m->data);
    FENCE(ACQUIRE);
  } while (before & 1 || before != LOAD(&m->flag));
  out[TID] = data;
}

__global__ void data_not_used(volatile Message *m, unsigned *out) {
  do (void)m[TID].data;
  while (!m[TID].flag);
  out[TID] = 1;
}

__global__ void abort_flag_beside_it(Message *m, unsigned *out) {
  unsigned aborted;
  do aborted = LOAD(&m->data);
  while (!aborted && !LOAD(&m->flag));
  out[TID] = aborted;
}
