__device__ int entry[2], head;

__global__ void ring() {
  if (blockIdx.x == 0) {
    entry[1] = 42;
    atomicExch(&head, 1);
  } else {
    while (head == 0) {}
    assert(entry[head] == 42);
  }
}
