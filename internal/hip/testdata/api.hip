// Each case checks a part of the runtime against HIP's own headers, and must pass under any seed on two devices.
#include "cases.h"

#include <dlfcn.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_ext.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int factor;
__managed__ int shared_total = 5;

__global__ void add(int *to, int amount) { to[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void copy(int *to, const int *from) { *to = *from; }
__global__ void scale() { table[threadIdx.x] *= factor; }
__global__ void add_table() { atomicAdd(&shared_total, table[threadIdx.x]); }
__global__ void lanes(int *out) { *out = __popcll(__ballot(1)); }
__global__ void __launch_bounds__(64) bounded(int *out) {
  __shared__ int tile[4096];
  tile[threadIdx.x] = *out;
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];
}

CASE(properties) {
  int count, value;
  OK(hipGetDeviceCount(&count));
  EQUAL(count, 2);
  struct {
    hipDeviceProp_t p;
    int after = 77;
  } guarded;
  hipDeviceProp_t &p = guarded.p;
  memset(&p, 0xff, sizeof p);
  OK(hipGetDeviceProperties(&p, 1));
  EQUAL(guarded.after, 77);
  EQUAL(((char *)&p)[sizeof p - 5], 0);
  EQUAL(strcmp(p.gcnArchName, operands[0]), 0);
  EQUAL(p.major, p.warpSize == 64 ? 9 : 11);
  EQUAL(p.arch.hasWarpShuffle && p.arch.has3dGrid && !p.arch.hasDynamicParallelism, true);
#define SAME(field, attribute, expected)                               \
  OK(hipDeviceGetAttribute(&value, hipDeviceAttribute##attribute, 1)); \
  EQUAL(value, expected);                                              \
  EQUAL(p.field, expected)
  SAME(multiProcessorCount, MultiprocessorCount, 16);
  SAME(maxThreadsPerBlock, MaxThreadsPerBlock, 1024);
  SAME(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, 2048);
  SAME(maxThreadsDim[2], MaxBlockDimZ, 1024);
  SAME(maxGridSize[0], MaxGridDimX, 2147483647);
  SAME(maxGridSize[1], MaxGridDimY, 65536);
  SAME(sharedMemPerBlock, MaxSharedMemoryPerBlock, 65536);
  SAME(maxSharedMemoryPerMultiProcessor, MaxSharedMemoryPerMultiprocessor, 65536);
  SAME(memoryBusWidth, MemoryBusWidth, 4096);
  SAME(l2CacheSize, L2CacheSize, 4 << 20);
  SAME(maxTexture3D[2], MaxTexture3DDepth, p.major == 9 ? 0 : 16384);
  OK(hipDeviceGetAttribute(&value, hipDeviceAttributeImageSupport, 1));
  EQUAL(value, p.major != 9);
  SAME(textureAlignment, TextureAlignment, 256);
  SAME(pciBusID, PciBusId, 2);
  SAME(cooperativeLaunch, CooperativeLaunch, 1);
  SAME(cooperativeMultiDeviceLaunch, CooperativeMultiDeviceLaunch, 1);
  SAME(managedMemory, ManagedMemory, 1);
  SAME(concurrentManagedAccess, ConcurrentManagedAccess, 1);
  SAME(pageableMemoryAccess, PageableMemoryAccess, 0);
  SAME(isLargeBar, IsLargeBar, 0);
  int *out = device_ints(1);
  lanes<<<1, 64>>>(out);
  SAME(warpSize, WarpSize, fetch(out));
  EQUAL(hipDeviceGetAttribute(&value, (hipDeviceAttribute_t)5000, 0), hipErrorInvalidValue);
  EQUAL(hipGetDeviceProperties(&p, 2), hipErrorInvalidDevice);
  OK(hipRuntimeGetVersion(&value));
  EQUAL(value / 10000000, HIP_VERSION_MAJOR);
  char text[32];
  OK(hipDeviceGetPCIBusId(text, sizeof text, 1));
  OK(hipDeviceGetByPCIBusId(&value, text));
  EQUAL(value, 1);
  OK(hipDeviceGetName(text, 5, 0));
  EQUAL(strcmp(text, "wave"), 0);
  size_t stack;
  OK(hipDeviceSetLimit(hipLimitStackSize, 4096));
  OK(hipDeviceGetLimit(&stack, hipLimitStackSize));
  EQUAL(stack, 4096);
}

CASE(loaded_by_name) {
  for (const char *name : {"libamdhip64.so", "libamdhip64.so.7"}) {
    auto find = (int (*)(const char *, void *, int, uint64_t, int *))dlsym(dlopen(name, RTLD_NOW), "hipGetProcAddress");
    int (*set_device)(int), device;
    OK(find("hipSetDevice", &set_device, 600, 0, nullptr));
    EQUAL(find("hipAbsent", &find, 600, 0, nullptr), hipErrorInvalidValue);
    OK(set_device(1));
    OK(hipGetDevice(&device));
    EQUAL(device, 1);
    OK(hipSetDevice(0));
  }
}

CASE(errors) {
  int *memory = device_ints(4), host[8];
  EQUAL(hipSetDevice(9), hipErrorInvalidDevice);
  EQUAL(hipPeekAtLastError(), hipErrorInvalidDevice);
  EQUAL(hipGetLastError(), hipErrorInvalidDevice);
  OK(hipGetLastError());
  EQUAL(hipMemcpy(host, memory, sizeof host, hipMemcpyDeviceToHost), hipErrorInvalidValue);
  EQUAL(hipMemcpy(nullptr, memory, 4, hipMemcpyDeviceToHost), hipErrorInvalidValue);
  EQUAL(hipMemcpy(host, memory, 4, (hipMemcpyKind)7), hipErrorInvalidMemcpyDirection);
  EQUAL(hipMemset(memory + 1, 0, 16), hipErrorInvalidValue);
  EQUAL(hipFree(memory + 1), hipErrorInvalidValue);
  EQUAL(hipFree(host), hipErrorInvalidValue);
  OK(hipFree(memory));
  EQUAL(hipFree(memory), hipErrorInvalidValue);
  EQUAL(hipMalloc(&memory, ~0ull), hipErrorOutOfMemory);
  EQUAL(memory, nullptr);
  add<<<0, 1>>>(memory, 1);
  EQUAL(hipGetLastError(), hipErrorInvalidConfiguration);
  add<<<1, 1025>>>(memory, 1);
  EQUAL(hipGetLastError(), hipErrorInvalidConfiguration);
  bounded<<<1, 128>>>(memory);
  EQUAL(hipGetLastError(), hipErrorLaunchFailure);
  bounded<<<1, 64, 65536>>>(memory);
  EQUAL(hipGetLastError(), hipErrorInvalidValue);
  EQUAL(hipLaunchKernel(host, 1, 1, nullptr, 0, nullptr), hipErrorInvalidDeviceFunction);
  EQUAL(hipGetSymbolAddress((void **)&memory, host), hipErrorInvalidSymbol);
  EQUAL(strcmp(hipGetErrorName(hipErrorNotReady), "hipErrorNotReady"), 0);
  EQUAL(strcmp(hipGetErrorString(hipErrorOutOfMemory), "out of memory"), 0);
}

static void use(int *memory) {
  OK(hipMemset(memory, 0, 64 * sizeof(int)));
  add<<<2, 32>>>(memory, 3);
  EQUAL(fetch(memory + 63), 3);
}

CASE(allocations) {
  int *memory;
  size_t before, after, total;
  OK(hipMemGetInfo(&before, &total));
  for (unsigned flags : {hipDeviceMallocDefault, hipDeviceMallocFinegrained, hipDeviceMallocUncached}) {
    OK(hipExtMallocWithFlags((void **)&memory, 256, flags));
    use(memory);
    OK(hipMemGetInfo(&after, &total));
    EQUAL(before - after, 256);
    OK(hipFree(memory));
  }
  for (unsigned flags : {0u, unsigned(hipHostMallocCoherent), unsigned(hipHostMallocNonCoherent)}) {
    OK(hipHostMalloc(&memory, 256, flags));
    use(memory);
    EQUAL(memory[0], 3);
    OK(hipHostFree(memory));
  }
  OK(hipMallocManaged(&memory, 256));
  use(memory);
  OK(hipMemPrefetchAsync(memory, 256, 0));
  EQUAL(memory[1], 3);
  hipMemPool_t pool;
  uint64_t threshold = 1ull << 40, seen;
  OK(hipDeviceGetDefaultMemPool(&pool, 0));
  OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &threshold));
  OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrReleaseThreshold, &seen));
  EQUAL(seen, threshold);
  OK(hipMallocAsync((void **)&memory, 256, nullptr));
  use(memory);
  add<<<1, 1>>>(memory, 1);
  OK(hipFreeAsync(memory, nullptr));
  memory = device_ints(1);
  OK(hipDeviceReset());
  EQUAL(hipFree(memory), hipErrorInvalidValue);
}

CASE(virtual_memory) {
  hipMemAllocationProp properties = {};
  properties.type = hipMemAllocationTypePinned;
  properties.location = {hipMemLocationTypeDevice, 0};
  size_t page;
  OK(hipMemGetAllocationGranularity(&page, &properties, hipMemAllocationGranularityMinimum));
  char *range;
  hipMemGenericAllocationHandle_t handle;
  OK(hipMemAddressReserve((void **)&range, 2 * page, 0, nullptr, 0));
  OK(hipMemCreate(&handle, page, &properties, 0));
  OK(hipMemMap(range, page, 0, handle, 0));
  EQUAL(hipMemset(range, 0, 4), hipErrorUnknown);
  hipMemAccessDesc access = {properties.location, hipMemAccessFlagsProtReadWrite};
  OK(hipMemSetAccess(range, page, &access, 1));
  use((int *)range);
  OK(hipMemUnmap(range, page));
  OK(hipMemMap(range + page, page, 0, handle, 0));
  OK(hipMemRelease(handle));
  OK(hipMemCreate(&handle, page, &properties, 0));
  OK(hipMemMap(range, page, 0, handle, 0));
  OK(hipMemSetAccess(range, 2 * page, &access, 1));
  EQUAL(fetch((int *)(range + page)), 3);
  OK(hipMemsetD32(range + page - 4, 5, 2));
  int across[3];
  OK(hipMemcpy(across, range + page - 4, sizeof across, hipMemcpyDeviceToHost));
  EQUAL(across[0] * 100 + across[1] * 10 + across[2], 553);
  OK(hipMemUnmap(range, 2 * page));
  OK(hipMemAddressFree(range, 2 * page));
}

CASE(registered_memory) {
  static int host[64];
  int *device;
  OK(hipHostRegister(host, sizeof host, hipHostRegisterMapped));
  EQUAL(hipHostRegister(host + 1, 4, 0), hipErrorHostMemoryAlreadyRegistered);
  OK(hipHostGetDevicePointer((void **)&device, host, 0));
  host[1] = 10;
  add<<<1, 2>>>(device, 3);
  host[2] = 7;
  OK(hipDeviceSynchronize());
  EQUAL(host[0] * 10000 + host[1] * 100 + host[2], 31307);
  OK(hipHostUnregister(host));
  EQUAL(hipHostUnregister(host), hipErrorHostMemoryNotRegistered);
}

CASE(pointers) {
  OK(hipSetDevice(1));
  int *device = device_ints(8), *pinned = pinned_ints(1);
  hipPointerAttribute_t attributes;
  OK(hipPointerGetAttributes(&attributes, device + 2));
  EQUAL(attributes.type, hipMemoryTypeDevice);
  EQUAL(attributes.device, 1);
  EQUAL(attributes.devicePointer, device + 2);
  OK(hipPointerGetAttributes(&attributes, pinned));
  EQUAL(attributes.type, hipMemoryTypeHost);
  EQUAL(attributes.hostPointer, pinned);
  EQUAL(hipPointerGetAttributes(&attributes, &device), HIP_VERSION_MAJOR < 6 ? hipErrorInvalidValue : hipSuccess);
  void *base;
  size_t size;
  OK(hipMemGetAddressRange(&base, &size, device + 5));
  EQUAL(base, device);
  OK(hipPointerGetAttribute(&size, HIP_POINTER_ATTRIBUTE_RANGE_SIZE, device));
  EQUAL(size, 32);
}

CASE(pitched_copies) {
  char host[2][3][4] = {{"abc", "def", "ghi"}, {"jkl", "mno", "pqr"}}, back[3][2] = {};
  hipPitchedPtr volume;
  OK(hipMalloc3D(&volume, make_hipExtent(4, 3, 2)));
  EQUAL(volume.pitch, 256);
  hipMemcpy3DParms p = {};
  p.srcPtr = make_hipPitchedPtr(host, 4, 4, 3);
  p.srcPos = make_hipPos(1, 0, 0);
  p.dstPtr = volume;
  p.extent = make_hipExtent(2, 3, 2);
  p.kind = hipMemcpyHostToDevice;
  OK(hipMemcpy3D(&p));
  char *plane = (char *)volume.ptr + 3 * volume.pitch;
  OK(hipMemset2DAsync(plane + volume.pitch, volume.pitch, '-', 1, 2, nullptr));
  OK(hipMemcpy2D(back, 2, plane, volume.pitch, 2, 3, hipMemcpyDeviceToHost));
  EQUAL(memcmp(back, "kl-o-r", 6), 0);
  EQUAL(hipMemcpy2D(back, 2, plane, volume.pitch, 2, 4, hipMemcpyDeviceToHost), hipErrorInvalidValue);
  EQUAL(hipMemcpy2D(back, 1, plane, volume.pitch, 2, 3, hipMemcpyDeviceToHost), hipErrorInvalidPitchValue);
  OK(hipMemset3DAsync(volume, '+', make_hipExtent(1, 1, 2), new_stream(hipStreamDefault)));
  OK(hipMemcpy2D(back, 2, plane, volume.pitch, 2, 2, hipMemcpyDeviceToHost));
  EQUAL(memcmp(back, "+l-o", 4), 0);
  const int count = 700000;
  int *large = device_ints(count);
  OK(hipMemsetD32(large, 0x01020304, count));
  EQUAL(fetch(large + count - 1), 0x01020304);
}

CASE(arrays) {
  hipChannelFormatDesc channels = hipCreateChannelDesc<short2>(), told;
  hipArray_t volume, plane;
  if (strcmp(operands[0], "gfx942") == 0) return EQUAL(hipMallocArray(&plane, &channels, 4, 3), hipErrorNotSupported);
  OK(hipMallocArray(&plane, &channels, 4, 3));
  OK(hipMalloc3DArray(&volume, &channels, {4, 3, 2}, 0));
  EQUAL(volume->width * 100 + volume->height * 10 + volume->depth, 432);
  hipMemoryType type;
  OK(hipPointerGetAttribute(&type, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, plane));
  EQUAL(type, hipMemoryTypeArray);
  hipExtent size;
  OK(hipArrayGetInfo(&told, &size, nullptr, plane));
  EQUAL(memcmp(&told, &channels, sizeof told), 0);
  EQUAL(size.width * 100 + size.height * 10 + size.depth, 430);

  int numbers[2][3][4], row[4], *device = device_ints(4);
  for (int i = 0; i < 24; ++i) numbers[i / 12][i / 4 % 3][i % 4] = i;
  hipMemcpy3DParms in = {};
  in.srcPtr = {numbers, sizeof row, 4, 3}, in.dstArray = volume, in.extent = {4, 3, 2}, in.kind = hipMemcpyHostToDevice;
  OK(hipMemcpy3D(&in));
  OK(hipMemcpyToArray(plane, 0, 0, numbers, sizeof numbers[0], hipMemcpyHostToDevice));
  // Between arrays, positions count elements.
  hipMemcpy3DParms across = {};
  across.srcArray = volume, across.srcPos = {1, 2, 1}, across.dstArray = plane, across.dstPos = {2, 1, 0};
  across.extent = {2, 1, 1}, across.kind = hipMemcpyDeviceToDevice;
  OK(hipMemcpy3D(&across));
  OK(hipMemcpy2DFromArray(device, sizeof row, plane, 0, 1, sizeof row, 1, hipMemcpyDeviceToDevice));
  EQUAL(fetch(device + 1) * 100 + fetch(device + 3), 522);
  OK(hipMemcpyAtoH(row, plane, sizeof(int), 2 * sizeof(int)));
  EQUAL(row[0] * 10 + row[1], 12);

  EQUAL(hipMemcpy2DToArray(plane, 0, 2, numbers, sizeof row, sizeof row, 2, hipMemcpyHostToDevice), hipErrorInvalidValue);
  channels.y = 8;
  EQUAL(hipMallocArray(&volume, &channels, 4, 3), hipErrorInvalidValue);
  OK(hipFreeArray(plane));
  EQUAL(hipFreeArray(plane), hipErrorContextIsDestroyed);
}

CASE(symbols) {
  int three = 3, value, *address;
  size_t size;
  OK(hipMemcpyToSymbol(factor, &three, 4));
  scale<<<1, 4>>>();
  OK(hipMemcpyFromSymbol(&value, table, 4, 12));
  EQUAL(value, 12);
  EQUAL(hipMemcpyFromSymbol(&value, table, 4, 16), hipErrorInvalidValue);
  OK(hipGetSymbolSize(&size, table));
  EQUAL(size, 16);
  shared_total += 100;
  add_table<<<1, 4>>>();
  OK(hipDeviceSynchronize());
  EQUAL(shared_total, 135);
  OK(hipSetDevice(1));
  OK(hipGetSymbolAddress((void **)&address, table));
  EQUAL(fetch(address + 3), 4);
}

struct Mixed {
  char small;
  double large;
};
__global__ void shape(int *out, char first, Mixed mixed) {
  extern __shared__ int dynamic[];
  dynamic[9] = first + mixed.small + mixed.large;
  __syncthreads();
  if (blockIdx.y + blockIdx.z + threadIdx.y + threadIdx.z == 1 + 2 + 4 + 5)
    *out = dynamic[9] * 10000 + gridDim.y * 1000 + gridDim.z * 100 + blockDim.y * 10 + blockDim.z;
}

CASE(launch_shape) {
  int *out = device_ints(1);
  shape<<<dim3(1, 2, 3), dim3(1, 5, 6), 40>>>(out, 1, {2, 4.0});
  EQUAL(fetch(out), 72356);
}

CASE(stream_order) {
  int *a = device_ints(1), *b = device_ints(1), *c = device_ints(1);
  hipStream_t blocking = new_stream(hipStreamDefault), first = new_stream(), second = new_stream();
  add<<<1, 1>>>(a, 5);
  copy<<<1, 1, 0, blocking>>>(b, a);
  copy<<<1, 1>>>(c, b);
  EQUAL(fetch(c), 5);

  hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
  OK(hipThreadExchangeStreamCaptureMode(&mode));
  EQUAL(mode, hipStreamCaptureModeGlobal);

  hipEvent_t start, done;
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&done));
  int *pinned = pinned_ints(1);
  OK(hipEventRecord(start, first));
  add<<<1, 1, 0, first>>>(a, 1);
  OK(hipEventRecord(done, first));
  OK(hipStreamDestroy(first));
  OK(hipStreamWaitEvent(second, done, 0));
  OK(hipMemcpyAsync(pinned, a, 4, hipMemcpyDeviceToHost, second));
  while (hipStreamQuery(second) == hipErrorNotReady) {}
  EQUAL(*pinned, 6);
  float milliseconds;
  OK(hipEventElapsedTime(&milliseconds, start, done));
  EQUAL(milliseconds > 0, true);
  hipExtLaunchKernelGGL(add, dim3(1), dim3(1), 0, hipStreamPerThread, start, done, 0, pinned, 1);
  OK(hipEventSynchronize(done));
  EQUAL(*pinned, 7);
}

CASE(stream_values) {
  int *flag = pinned_ints(1), *data = device_ints(2);
  hipStream_t waiter = new_stream(), writer = new_stream();
  OK(hipStreamWaitValue32(waiter, flag, 2, hipStreamWaitValueGte));
  copy<<<1, 1, 0, waiter>>>(data + 1, data);
  EQUAL(hipStreamQuery(waiter), hipErrorNotReady);
  add<<<1, 1, 0, writer>>>(data, 8);
  OK(hipStreamWriteValue32(writer, flag, 3, 0));
  OK(hipStreamSynchronize(waiter));
  EQUAL(fetch(data + 1), 8);
}

CASE(callbacks) {
  static std::atomic<int> seen;
  int *value = pinned_ints(1);
  hipStream_t stream = new_stream();
  add<<<1, 1, 0, stream>>>(value, 2);
  OK(hipLaunchHostFunc(stream, [](void *p) { *(int *)p *= 10; }, value));
  add<<<1, 1, 0, stream>>>(value, 1);
  OK(hipStreamAddCallback(stream, [](hipStream_t, hipError_t, void *p) { seen = *(int *)p; }, value, 0));
  while (!seen) usleep(1000);
  EQUAL(seen, 21);
}

__global__ void echo(int *request, int *reply, int rounds) {
  for (int round = 1; round <= rounds; ++round) {
    while (__hip_atomic_load(request, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) != round) {}
    __hip_atomic_store(reply, round, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
  }
}

CASE(host_talks_to_kernel) {
  volatile int *words = pinned_ints(64);
  echo<<<1, 1>>>((int *)words, (int *)words + 32, 3);
  for (int round = 1; round <= 3; ++round) {
    words[0] = round;
    while (words[32] != round) usleep(1000);
  }
  OK(hipDeviceSynchronize());
}

CASE(thread_releases_kernel) {
  int *words = pinned_ints(64);
  pthread_t thread;
  pthread_create(&thread, nullptr, [](void *word) -> void * {
    usleep(100000);
    *(volatile int *)word = 1;
    return nullptr;
  }, words);
  echo<<<1, 1>>>(words, words + 32, 1);
  OK(hipDeviceSynchronize());
  EQUAL(words[32], 1);
}

CASE(threads) {
  pthread_t threads[4];
  for (intptr_t i = 0; i < 4; ++i) {
    pthread_create(&threads[i], nullptr, [](void *number) -> void * {
      int device, wanted = (intptr_t)number % 2;
      OK(hipSetDevice(wanted));
      for (int round = 0; round < 5; ++round) use(device_ints(64));
      OK(hipGetDevice(&device));
      EQUAL(device, wanted);
      return nullptr;
    }, (void *)i);
  }
  for (pthread_t thread : threads) pthread_join(thread, nullptr);
}

CASE(peers) {
  int *here = device_ints(1), can;
  OK(hipDeviceCanAccessPeer(&can, 1, 0));
  EQUAL(can, 1);
  add<<<1, 1>>>(here, 4);
  OK(hipDeviceSynchronize());
  OK(hipSetDevice(1));
  EQUAL(hipDeviceDisablePeerAccess(0), hipErrorPeerAccessNotEnabled);
  OK(hipDeviceEnablePeerAccess(0, 0));
  EQUAL(hipDeviceEnablePeerAccess(0, 0), hipErrorPeerAccessAlreadyEnabled);
  int *there = device_ints(2);
  copy<<<1, 1>>>(there, here);
  OK(hipMemcpyPeer(there + 1, 1, here, 0, 4));
  EQUAL(fetch(there) + fetch(there + 1), 8);
}

// Each of these is right only by an order, or a wait, that HIP gives unasked.
CASE(implied_order) {
  int *here = device_ints(1), *pinned = pinned_ints(2), value = 6;
  OK(hipSetDevice(1));
  int *there = device_ints(2);
  OK(hipSetDevice(0));
  for (bool by_peer_call : {true, false}) {
    OK(hipMemcpyAsync(here, &++value, 4, hipMemcpyHostToDevice, nullptr));
    OK(by_peer_call ? hipMemcpyPeer(there, 1, here, 0, 4) : hipMemcpy(there, here, 4, hipMemcpyDeviceToDevice));
    OK(hipSetDevice(1));
    copy<<<1, 1>>>(there + 1, there);
    OK(hipSetDevice(0));
    EQUAL(fetch(there + 1), value);
  }
  pinned[0] = 9;
  OK(hipMemcpyAsync(pinned + 1, pinned, 4, hipMemcpyHostToHost, nullptr));
  EQUAL(pinned[1], 9);
  hipStream_t stream = new_stream();
  add<<<1, 1, 0, stream>>>(pinned, 1);
  OK(hipStreamDestroy(stream));
  EQUAL(pinned[0], 10);
}

// Each of these would hang if HIP waited.
CASE(calls_that_do_not_wait) {
  int *here = device_ints(1), *words = pinned_ints(64), value = 5;
  words[0] = 0;
  OK(hipSetDevice(1));
  int *there = device_ints(1), *column = device_ints(2), rows[2][2] = {{1, 2}, {3, 4}};
  echo<<<1, 1>>>(words, words + 32, 1);
  OK(hipMemcpy2DAsync(column, 4, &rows[0][1], 8, 4, 2, hipMemcpyHostToDevice, nullptr));
  OK(hipMemcpyAsync(there, &value, 4, hipMemcpyHostToDevice, nullptr));
  value = rows[1][1] = 0;
  OK(hipFree(here));
  __atomic_store_n(words, 1, __ATOMIC_RELEASE);
  EQUAL(fetch(there) * 100 + fetch(column) * 10 + fetch(column + 1), 524);
}

CASE(wrong_calls) {
  int *device = device_ints(1), *managed, a = 0, b;
  EQUAL(hipMemcpy(&b, &a, 4, hipMemcpyHostToDevice), hipErrorInvalidValue);
  EQUAL(hipMemcpy(&b, device, 4, hipMemcpyHostToDevice), hipErrorInvalidValue);
  EQUAL(hipMemcpyToSymbol(factor, &a, 4, 0, hipMemcpyDeviceToHost), hipErrorInvalidMemcpyDirection);
  EQUAL(hipSetDeviceFlags(0xff00), hipErrorInvalidValue);
  OK(hipMallocManaged(&managed, 4));
  EQUAL(hipMemPrefetchAsync(managed, 4, 99), hipErrorInvalidDevice);
  hipEvent_t event;
  EQUAL(hipEventCreateWithFlags(&event, hipEventReleaseToDevice | hipEventReleaseToSystem), hipErrorInvalidValue);
  OK(hipEventCreate(&event));
  OK(hipSetDevice(1));
  EQUAL(hipEventRecord(event, nullptr), hipErrorInvalidHandle);
  add<<<1 << 23, 1024>>>(device, 1);
  EQUAL(hipGetLastError(), hipErrorInvalidConfiguration);
}

CASE(queries) {
  int *cell = device_ints(1), host = 0;
  OK(hipMemcpyAsync(cell, &host, 4, hipMemcpyHostToDevice, nullptr));
  OK(hipStreamQuery(nullptr));
  add<<<1, 1>>>(cell, 1);
  while (hipStreamQuery(nullptr) == hipErrorNotReady) {}
  add<<<1, 1>>>(cell, 1);
  usleep(300000);
  OK(hipStreamQuery(nullptr));
}

// Calls one that is newer than the headers.
template <class... Arguments>
static int call(const char *name, Arguments... arguments) {
  return ((int (*)(Arguments...))dlsym(RTLD_DEFAULT, name))(arguments...);
}

CASE(libraries) {
  void *library, *kernel, *listed, *owner;
  unsigned count;
  const char *name;
  OK(call("hipLibraryLoadFromFile", &library, operands[1]));
  OK(call("hipLibraryGetKernelCount", &count, library));
  EQUAL(count, 1);
  OK(call("hipLibraryGetKernel", &kernel, library, "count"));
  OK(call("hipLibraryEnumerateKernels", &listed, 1, library));
  OK(call("hipKernelGetLibrary", &owner, kernel));
  OK(call("hipKernelGetName", &name, kernel));
  EQUAL(listed == kernel && owner == library && strcmp(name, "count") == 0, true);
  int amount = 7, *total;
  void *arguments[] = {&amount};
  struct {
    dim3 grid = 2, block = 3;
    size_t rest[4] = {};
  } configuration;
  OK(call("hipLaunchKernelExC", &configuration, kernel, arguments));
  OK(hipModuleGetGlobal((void **)&total, nullptr, (hipModule_t)library, "total"));
  EQUAL(fetch(total), 42);
  OK(call("hipLibraryUnload", library));
}

CASE(batches) {
  int *cells = device_ints(3), first = 1, second = 2;
  void *to[] = {cells, cells + 1}, *from[] = {&first, &second};
  size_t sizes[] = {4, 4}, failing;
  OK(call("hipMemcpyBatchAsync", to, from, sizes, 2ul, nullptr, nullptr, 0ul, &failing, nullptr));
  uint64_t steps[2][6] = {{1, (uint64_t)(cells + 1), 2, hipStreamWaitValueEq}, {2, (uint64_t)(cells + 2), 3}};
  OK(call("hipStreamBatchMemOp", nullptr, 2, steps, 0));
  EQUAL(fetch(cells) * 100 + fetch(cells + 1) * 10 + fetch(cells + 2), 123);
  sizes[1] = 12;
  EQUAL(call("hipMemcpyBatchAsync", to, from, sizes, 2ul, nullptr, nullptr, 0ul, &failing, nullptr), hipErrorInvalidValue);
  EQUAL(failing, 1);
}

CASE(shared_by_descriptor) {
  int ends[2], status;
  hipMemPoolPtrExportData exported;
  hipMemPool_t pool;
  int *memory;
  EQUAL(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
  bool imports = fork() == 0;
  struct {
    cmsghdr header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    int file;
  } rights;
  iovec data = {&exported, sizeof exported};
  msghdr message = {nullptr, 0, &data, 1, &rights, sizeof rights};
  if (imports) {
    EQUAL(recvmsg(ends[1], &message, 0), sizeof exported);
    OK(hipMemPoolImportFromShareableHandle(&pool, (void *)(intptr_t)rights.file, hipMemHandleTypePosixFileDescriptor, 0));
    OK(hipMemPoolImportPointer((void **)&memory, pool, &exported));
    add<<<1, 1>>>(memory, 2);
    OK(hipFree(memory));
    return;
  }
  hipMemPoolProps properties = {hipMemAllocationTypePinned, hipMemHandleTypePosixFileDescriptor, {hipMemLocationTypeDevice, 0}};
  OK(hipMemPoolCreate(&pool, &properties));
  OK(hipMallocFromPoolAsync((void **)&memory, 256, pool, nullptr));
  use(memory);
  OK(hipMemPoolExportToShareableHandle(&rights.file, pool, hipMemHandleTypePosixFileDescriptor, 0));
  OK(hipMemPoolExportPointer(&exported, memory));
  EQUAL(sendmsg(ends[0], &message, 0), sizeof exported);
  wait(&status);
  EQUAL(status, 0);
  EQUAL(fetch(memory), 5);
}

CASE(contexts) {
  hipCtx_t context, popped;
  int device;
  OK(hipDevicePrimaryCtxRetain(&context, 1));
  OK(hipCtxPushCurrent(context));
  OK(hipGetDevice(&device));
  EQUAL(device, 1);
  OK(hipCtxPopCurrent(&popped));
  EQUAL(popped, context);
  EQUAL(hipCtxPopCurrent(&popped), hipErrorInvalidContext);
}

CASE(advice_and_pools) {
  char *managed;
  int answer;
  OK(hipMallocManaged(&managed, 8192));
  OK(hipMemAdvise(managed + 4096, 4096, hipMemAdviseSetPreferredLocation, 1));
  OK(hipMemRangeGetAttribute(&answer, 4, hipMemRangeAttributePreferredLocation, managed + 4096, 1));
  EQUAL(answer, 1);
  OK(hipMemRangeGetAttribute(&answer, 4, hipMemRangeAttributePreferredLocation, managed, 8192));
  EQUAL(answer, hipInvalidDeviceId);

  hipMemPool_t pool;
  int *memory;
  uint64_t used;
  OK(hipDeviceGetMemPool(&pool, 0));
  OK(hipMallocAsync((void **)&memory, 256, nullptr));
  OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemCurrent, &used));
  EQUAL(used, 256);
  hipMemAccessDesc access = {{hipMemLocationTypeDevice, 1}, hipMemAccessFlagsProtReadWrite};
  OK(hipMemPoolSetAccess(pool, &access, 1));
  OK(hipSetDevice(1));
  OK(hipMemset(memory, 0, 4));
  add<<<1, 1>>>(memory, 2);
  OK(hipDeviceSynchronize());
  EQUAL(fetch(memory), 2);
}

CASE(occupancy) {
  int blocks, grid, block;
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 0));
  EQUAL(blocks, 8);
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 64, 20000));
  EQUAL(blocks, 3);
  OK(hipOccupancyMaxPotentialBlockSize(&grid, &block, add));
  EQUAL(grid * 10000 + block, 32 * 10000 + 1024);
  hipFuncAttributes attributes;
  OK(hipFuncGetAttributes(&attributes, (void *)bounded));
  EQUAL(attributes.maxThreadsPerBlock, 64);
  EQUAL(attributes.sharedSizeBytes, 16384);
  EQUAL(attributes.maxDynamicSharedSizeBytes, 49152);
}

__global__ void rotate(int *cells, int *out) {
  auto grid = cooperative_groups::this_grid();
  cells[grid.thread_rank()] = grid.thread_rank();
  grid.sync();
  __threadfence();  // the barrier of ROCm 5 has no acquire
  atomicAdd(out, cells[(grid.thread_rank() + 64) % grid.size()]);
}

CASE(cooperative) {
  int *cells = device_ints(256), *out = device_ints(1);
  void *arguments[] = {&cells, &out};
  OK(hipLaunchCooperativeKernel((void *)rotate, 4, 64, arguments, 0, nullptr));
  EQUAL(fetch(out), 255 * 256 / 2);
  EQUAL(hipLaunchCooperativeKernel((void *)rotate, 33, 1024, arguments, 0, nullptr), hipErrorCooperativeLaunchTooLarge);
}

__global__ void swap_ranks(int *cells) {
  auto grids = cooperative_groups::this_multi_grid();
  cells[grids.grid_rank()] = 10 + grids.thread_rank();
  grids.sync();
  __threadfence_system();
  cells[2 + grids.grid_rank()] = cells[1 - grids.grid_rank()];
}

CASE(cooperative_on_two_devices) {
  int *cells = pinned_ints(4);
  void *arguments[] = {&cells};
  hipLaunchParams launches[2];
  for (int device : {0, 1}) {
    OK(hipSetDevice(device));
    launches[device] = {(void *)swap_ranks, 1, 1, arguments, 0, new_stream()};
  }
  OK(hipLaunchCooperativeKernelMultiDevice(launches, 2, 0));
  EQUAL(cells[2] * 100 + cells[3], 1110);
}

CASE(modules) {
  hipModule_t module;
  hipFunction_t function;
  EQUAL(hipModuleLoad(&module, "no such file"), hipErrorFileNotFound);
  EQUAL(hipModuleLoadData(&module, "this is long enough to be read as a header, and is still no code object"), hipErrorInvalidImage);
  static char image[1 << 20];
  fread(image, 1, sizeof image, fopen(operands[1], "rb"));
  for (bool from_file : {true, false}) {
    OK(from_file ? hipModuleLoad(&module, operands[1]) : hipModuleLoadData(&module, image));
    EQUAL(hipModuleGetFunction(&function, module, "absent"), hipErrorNotFound);
    OK(hipModuleGetFunction(&function, module, "count"));
    int amount = 2, *total;
    size_t size = sizeof amount;
    void *arguments[] = {&amount};
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &amount, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
    OK(hipModuleLaunchKernel(function, 2, 1, 1, 3, 1, 1, 0, nullptr, arguments, nullptr));
    amount = 100;
    OK(hipExtModuleLaunchKernel(function, 4, 1, 1, 2, 1, 1, 0, nullptr, nullptr, extra));
    OK(hipModuleGetGlobal((void **)&total, &size, module, "total"));
    EQUAL(fetch(total), 412);
    OK(hipModuleUnload(module));
  }
}

__global__ void use_heap(int *out) {
  volatile int *cell = (int *)malloc(sizeof(int));
  *cell = threadIdx.x + 1;
  atomicAdd(out, *cell);
  free((void *)cell);
}

CASE(device_malloc) {
  int *out = device_ints(1);
  use_heap<<<1, 4>>>(out);
  EQUAL(fetch(out), 10);
}

CASE(fork_before_use) {
  int status = 0;
  if (fork() != 0) wait(&status);
  EQUAL(status, 0);
  use(device_ints(64));
}
