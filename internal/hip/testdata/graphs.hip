// Each case checks a part of graphs and capture, and must pass under any seed on two devices.
#include "cases.h"

#include <pthread.h>

#include <vector>

__device__ int table[4];

__global__ void set(int *to, int value) { *to = value; }
__global__ void append(int *to, int digit) { *to = *to * 10 + digit; }
__global__ void sum(int *to, const int *a, const int *b) { *to = *a + *b; }

static hipEvent_t new_event() {
  hipEvent_t event;
  OK(hipEventCreate(&event));
  return event;
}

static hipGraph_t new_graph() {
  hipGraph_t graph;
  OK(hipGraphCreate(&graph, 0));
  return graph;
}

static hipGraphExec_t instantiate(hipGraph_t graph) {
  hipGraphExec_t executable;
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  return executable;
}

template <class Work>
static hipGraph_t capture(hipStream_t stream, Work work) {
  hipGraph_t graph;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  work();
  OK(hipStreamEndCapture(stream, &graph));
  return graph;
}

static void order(hipStream_t first, hipStream_t second) {
  hipEvent_t event = new_event();
  OK(hipEventRecord(event, first));
  OK(hipStreamWaitEvent(second, event, 0));
}

static std::vector<hipGraphNode_t> nodes_of(hipGraph_t graph) {
  size_t count;
  OK(hipGraphGetNodes(graph, nullptr, &count));
  std::vector<hipGraphNode_t> nodes(count);
  OK(hipGraphGetNodes(graph, nodes.data(), &count));
  return nodes;
}

static int after_launch(hipGraphExec_t executable, const int *result) {
  OK(hipGraphLaunch(executable, nullptr));
  return fetch(result);
}

CASE(fork_and_join) {
  int *cells = device_ints(3), *seen = pinned_ints(2);
  hipStream_t origin = new_stream(), other = new_stream();
  seen[1] = 0;
  hipGraph_t graph = capture(origin, [&] {
    OK(hipMemsetAsync(cells, 0, 12, origin));
    order(origin, other);
    append<<<1, 1, 0, origin>>>(cells, 1);
    append<<<1, 1, 0, other>>>(cells + 1, 2);
    append<<<1, 1, 0, other>>>(cells + 1, 3);
    order(other, origin);
    sum<<<1, 1, 0, origin>>>(cells + 2, cells, cells + 1);
    OK(hipMemcpyAsync(seen, cells + 2, 4, hipMemcpyDeviceToHost, origin));
    OK(hipLaunchHostFunc(origin, [](void *p) { ((int *)p)[1] += *(int *)p; }, seen));
  });
  OK(hipDeviceSynchronize());
  EQUAL(seen[1], 0);
  size_t edges;
  OK(hipGraphGetEdges(graph, nullptr, nullptr, &edges));
  EQUAL(nodes_of(graph).size() * 10 + edges, 77);
  hipGraphExec_t executable = instantiate(graph);
  OK(hipGraphDestroy(graph));
  for (hipStream_t stream : {origin, other, other}) OK(hipGraphLaunch(executable, stream));
  OK(hipGraphExecDestroy(executable));
  OK(hipStreamSynchronize(other));
  EQUAL(seen[1], 3 * 24);
}

CASE(rules_of_capture) {
  hipStream_t stream = new_stream(hipStreamDefault), other = new_stream();
  hipGraph_t graph;
  hipStreamCaptureStatus status;
  int *cell = device_ints(1), *more, host;
  EQUAL(hipStreamBeginCapture(nullptr, hipStreamCaptureModeGlobal), hipErrorStreamCaptureUnsupported);
  EQUAL(hipStreamEndCapture(stream, &graph), hipErrorIllegalState);
#define SPOILS(call, error)                                                 \
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));            \
  EQUAL(call, error);                                                       \
  OK(hipStreamIsCapturing(stream, &status));                                \
  EQUAL(status, hipStreamCaptureStatusInvalidated);                         \
  EQUAL(hipMemsetAsync(cell, 0, 4, stream), hipErrorStreamCaptureInvalidated); \
  EQUAL(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureInvalidated)
  SPOILS(hipMalloc(&more, 4), hipErrorStreamCaptureUnsupported);
  SPOILS(hipStreamSynchronize(stream), hipErrorStreamCaptureUnsupported);
  SPOILS(hipDeviceSynchronize(), hipErrorStreamCaptureUnsupported);
  SPOILS(hipMemcpy(&host, cell, 4, hipMemcpyDeviceToHost), hipErrorStreamCaptureImplicit);
  hipEvent_t event = new_event();
  SPOILS(((void)hipEventRecord(event, stream), hipEventQuery(event)), hipErrorCapturedEvent);

  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
  EQUAL(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed), hipErrorIllegalState);
  EQUAL(hipStreamIsCapturing(nullptr, &status), hipErrorStreamCaptureImplicit);
  OK(hipMalloc(&more, 4));
  order(stream, other);
  set<<<1, 1, 0, other>>>(cell, 1);
  EQUAL(hipStreamEndCapture(other, &graph), hipErrorStreamCaptureUnmatched);
  EQUAL(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureUnjoined);
  OK(hipStreamIsCapturing(other, &status));
  EQUAL(status, hipStreamCaptureStatusNone);

  capture(stream, [&] {
    pthread_t thread;
    pthread_create(&thread, nullptr, [](void *stream) -> void * {
      hipGraph_t graph;
      EQUAL(hipStreamEndCapture((hipStream_t)stream, &graph), hipErrorStreamCaptureWrongThread);
      hipStreamCaptureMode mode = hipStreamCaptureModeThreadLocal;
      OK(hipThreadExchangeStreamCaptureMode(&mode));
      int *memory;
      OK(hipMalloc(&memory, sizeof(int)));
      return nullptr;
    }, stream);
    pthread_join(thread, nullptr);
  });
}

CASE(nodes_added_during_capture) {
  int *cell = device_ints(1), digit = 2;
  hipStream_t stream = new_stream();
  hipGraph_t captured = capture(stream, [&] {
    set<<<1, 1, 0, stream>>>(cell, 1);
    hipStreamCaptureStatus status;
    hipGraph_t graph;
    const hipGraphNode_t *last;
    size_t count;
    OK(hipStreamGetCaptureInfo_v2(stream, &status, nullptr, &graph, &last, &count));
    void *arguments[] = {&cell, &digit};
    hipKernelNodeParams kernel = {1, nullptr, (void *)append, 1, arguments, 0};
    hipGraphNode_t node;
    OK(hipGraphAddKernelNode(&node, graph, last, count, &kernel));
    OK(hipStreamUpdateCaptureDependencies(stream, &node, 1, hipStreamSetCaptureDependencies));
    append<<<1, 1, 0, stream>>>(cell, 3);
  });
  EQUAL(after_launch(instantiate(captured), cell), 123);
}

CASE(updates) {
  int *cell = device_ints(1);
  hipStream_t stream = new_stream();
  auto digits = [&](std::vector<int> all) {
    return capture(stream, [&] {
      OK(hipMemsetAsync(cell, 0, 4, stream));
      for (int digit : all) append<<<1, 1, 0, stream>>>(cell, digit);
    });
  };
  hipGraph_t graph = digits({1, 2});
  hipGraphExec_t executable = instantiate(graph);
  hipGraphNode_t node = nodes_of(graph)[2], failing;
  hipKernelNodeParams kernel;
  OK(hipGraphKernelNodeGetParams(node, &kernel));
  EQUAL(*(int *)kernel.kernelParams[1], 2);
  *(int *)kernel.kernelParams[1] = 5;
  OK(hipGraphKernelNodeSetParams(node, &kernel));
  EQUAL(after_launch(executable, cell), 12);
  hipGraphExecUpdateResult result;
  OK(hipGraphExecUpdate(executable, graph, &failing, &result));
  EQUAL(after_launch(executable, cell), 15);
  EQUAL(hipGraphExecUpdate(executable, digits({1}), &failing, &result), hipErrorGraphExecUpdateFailure);
  EQUAL(result, hipGraphExecUpdateErrorTopologyChanged);
  *(int *)kernel.kernelParams[1] = 7;
  OK(hipGraphExecKernelNodeSetParams(executable, node, &kernel));
  EQUAL(after_launch(executable, cell), 17);
  OK(hipGraphNodeSetEnabled(executable, node, 0));
  EQUAL(after_launch(executable, cell), 1);
  EQUAL(hipGraphExecKernelNodeSetParams(executable, nodes_of(graph)[0], &kernel), hipErrorInvalidValue);
}

CASE(children_and_clones) {
  int *cell = device_ints(1), *host = pinned_ints(1);
  hipStream_t stream = new_stream();
  hipGraph_t child = capture(stream, [&] { append<<<1, 1, 0, stream>>>(cell, 4); }), graph = new_graph(), clone;
  hipGraphNode_t fill, first, second, out, twin;
  hipMemsetParams ones = {cell, 4, 1, 0, 1, 1};
  OK(hipGraphAddMemsetNode(&fill, graph, nullptr, 0, &ones));
  OK(hipGraphAddChildGraphNode(&first, graph, &fill, 1, child));
  OK(hipGraphAddChildGraphNode(&second, graph, &first, 1, child));
  OK(hipGraphDestroy(child));
  OK(hipGraphAddMemcpyNodeToSymbol(&out, graph, &second, 1, table, cell, 4, 8, hipMemcpyDeviceToDevice));
  OK(hipGraphAddMemcpyNodeFromSymbol(&out, graph, &out, 1, host, table, 4, 8, hipMemcpyDeviceToHost));
  OK(hipGraphClone(&clone, graph));
  OK(hipGraphNodeFindInClone(&twin, fill, clone));
  ones.value = 9;
  OK(hipGraphMemsetNodeSetParams(twin, &ones));
  EQUAL(after_launch(instantiate(graph), cell), 144);
  EQUAL(after_launch(instantiate(clone), cell), 944);
  EQUAL(*host, 944);
  EQUAL(hipGraphAddDependencies(graph, &twin, &out, 1), hipErrorInvalidValue);
  OK(hipGraphAddDependencies(graph, &out, &fill, 1));
  hipGraphExec_t cyclic;
  EQUAL(hipGraphInstantiate(&cyclic, graph, nullptr, nullptr, 0), hipErrorInvalidValue);
  OK(hipGraphDestroyNode(out));
  EQUAL(nodes_of(graph).size(), 4);
}

CASE(event_nodes) {
  int *cell = device_ints(1);
  hipStream_t first = new_stream(), second = new_stream();
  hipEvent_t event = new_event();
  hipGraph_t writer = capture(first, [&] { set<<<1, 1, 0, first>>>(cell, 1); });
  hipGraph_t reader = capture(first, [&] { append<<<1, 1, 0, first>>>(cell, 2); });
  hipGraphNode_t node, kernel = nodes_of(reader)[0];
  OK(hipGraphAddEventRecordNode(&node, writer, nodes_of(writer).data(), 1, event));
  OK(hipGraphAddEventWaitNode(&node, reader, nullptr, 0, event));
  OK(hipGraphAddDependencies(reader, &node, &kernel, 1));
  OK(hipGraphLaunch(instantiate(writer), first));
  OK(hipGraphLaunch(instantiate(reader), second));
  OK(hipStreamSynchronize(second));
  EQUAL(fetch(cell), 12);
}

CASE(graph_memory) {
  int *out = device_ints(1), *scratch;
  hipStream_t stream = new_stream();
  auto allocating = [&](bool frees) {
    return instantiate(capture(stream, [&] {
      OK(hipMallocAsync((void **)&scratch, 4, stream));
      set<<<1, 1, 0, stream>>>(scratch, 4);
      sum<<<1, 1, 0, stream>>>(out, scratch, scratch);
      if (frees) OK(hipFreeAsync(scratch, stream));
    }));
  };
  hipGraphExec_t tidy = allocating(true), leaving = allocating(false);
  EQUAL(after_launch(tidy, out) + after_launch(tidy, out), 16);
  EQUAL(after_launch(leaving, scratch), 4);
  EQUAL(hipGraphLaunch(leaving, nullptr), hipErrorInvalidValue);
  OK(hipFree(scratch));
  EQUAL(after_launch(leaving, scratch), 4);
}

CASE(user_objects) {
  static int destroyed;
  hipUserObject_t object;
  OK(hipUserObjectCreate(&object, &destroyed, [](void *count) { ++*(int *)count; }, 1, hipUserObjectNoDestructorSync));
  hipGraph_t graph = new_graph();
  OK(hipGraphRetainUserObject(graph, object, 1, hipGraphUserObjectMove));
  hipGraphExec_t executable = instantiate(graph);
  OK(hipGraphDestroy(graph));
  // The launch cannot end until the host says so, and keeps the object until then.
  int *gate = pinned_ints(1);
  *gate = 0;
  OK(hipStreamWaitValue32(nullptr, gate, 1, hipStreamWaitValueEq));
  OK(hipGraphLaunch(executable, nullptr));
  OK(hipGraphExecDestroy(executable));
  EQUAL(destroyed, 0);
  __atomic_store_n(gate, 1, __ATOMIC_RELEASE);
  while (__atomic_load_n(&destroyed, __ATOMIC_ACQUIRE) == 0) {}
}
