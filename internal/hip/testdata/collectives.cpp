// usage: collectives together|apart RANKS FLOATS ROUNDS [graph]
// Runs four of RCCL's collectives, some rounds in a row with no wait between, and checks every result.
// The ranks are together in one process, or have one each.

#include <hip/hip_runtime_api.h>
#include <rccl/rccl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define OK(call)                                                \
  if (int status = (call)) {                                    \
    printf("line %d: %s gives %d\n", __LINE__, #call, status);  \
    exit(1);                                                    \
  }

static int ranks, count, rounds;
static bool in_graph;

enum Collective { all_reduce, reduce_scatter, all_gather, send_receive };
static const char *const names[] = {"all-reduce", "reduce-scatter", "all-gather", "send/receive"};

struct Rank {
  int index;
  ncclComm_t comm;
  hipStream_t stream;
  hipGraphExec_t executable;
  float *in, *out;  // ranks * count floats for each round
};

static float input(int rank, int round, int i) { return (rank + 1) * 1000 + round * 7 + i % 251; }

static float expected(Collective what, int rank, int round, int i) {
  if (what == all_gather) return input(i / count, round, i % count);
  if (what == send_receive) return input((rank + ranks - 1) % ranks, round, i);
  float sum = 0;
  for (int r = 0; r < ranks; ++r) sum += input(r, round, what == all_reduce ? i : rank * count + i);
  return sum;
}

static void prepare(Rank &r) {
  std::vector<float> host;
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < ranks * count; ++i) host.push_back(input(r.index, round, i));
  }
  OK(hipSetDevice(r.index));
  OK(hipStreamCreateWithFlags(&r.stream, hipStreamNonBlocking));
  OK(hipMalloc(&r.in, host.size() * sizeof(float)));
  OK(hipMalloc(&r.out, host.size() * sizeof(float)));
  OK(hipMemcpy(r.in, host.data(), host.size() * sizeof(float), hipMemcpyHostToDevice));
}

static void enqueue(Collective what, Rank &r, int round) {
  float *in = r.in + round * ranks * count, *out = r.out + round * ranks * count;
  if (what == all_reduce) OK(ncclAllReduce(in, out, count, ncclFloat, ncclSum, r.comm, r.stream));
  if (what == reduce_scatter) OK(ncclReduceScatter(in, out, count, ncclFloat, ncclSum, r.comm, r.stream));
  if (what == all_gather) OK(ncclAllGather(in, out, count, ncclFloat, r.comm, r.stream));
  if (what == send_receive) {
    OK(ncclSend(in, count, ncclFloat, (r.index + 1) % ranks, r.comm, r.stream));
    OK(ncclRecv(out, count, ncclFloat, (r.index + ranks - 1) % ranks, r.comm, r.stream));
  }
}

static void replay(Rank &r) {
  hipGraph_t graph;
  OK(hipSetDevice(r.index));
  OK(hipStreamEndCapture(r.stream, &graph));
  OK(hipGraphInstantiate(&r.executable, graph, nullptr, nullptr, 0));
  OK(hipGraphDestroy(graph));
  OK(hipGraphLaunch(r.executable, r.stream));
}

static void verify(Collective what, Rank &r) {
  std::vector<float> host(rounds * ranks * count);
  OK(hipSetDevice(r.index));
  OK(hipStreamSynchronize(r.stream));
  if (in_graph) OK(hipGraphExecDestroy(r.executable));
  OK(hipMemcpy(host.data(), r.out, host.size() * sizeof(float), hipMemcpyDeviceToHost));
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < (what == all_gather ? ranks * count : count); ++i) {
      float got = host[round * ranks * count + i], wanted = expected(what, r.index, round, i);
      if (got == wanted) continue;
      printf("%s, rank %d, round %d: [%d] is %g, not %g\n", names[what], r.index, round, i, got, wanted);
      exit(1);
    }
  }
}

static void run(std::vector<Rank> mine, ncclUniqueId id) {
  for (Rank &r : mine) prepare(r);
  OK(ncclGroupStart());
  for (Rank &r : mine) {
    OK(hipSetDevice(r.index));
    OK(ncclCommInitRank(&r.comm, ranks, id, r.index));
  }
  OK(ncclGroupEnd());
  for (Collective what : {all_reduce, reduce_scatter, all_gather, send_receive}) {
    for (Rank &r : mine) {
      if (in_graph) OK(hipStreamBeginCapture(r.stream, hipStreamCaptureModeRelaxed));
    }
    for (int round = 0; round < rounds; ++round) {
      OK(ncclGroupStart());
      for (Rank &r : mine) enqueue(what, r, round);
      OK(ncclGroupEnd());
    }
    for (Rank &r : mine) {
      if (in_graph) replay(r);
    }
    for (Rank &r : mine) verify(what, r);
    if (mine[0].index == 0) printf("%s is right\n", names[what]);
    fflush(stdout);
  }
  for (Rank &r : mine) OK(ncclCommDestroy(r.comm));
}

// Rank 0 makes the ID after the forks, since a process that has used HIP cannot fork.
static int run_apart() {
  int ends[2], failures = 0;
  OK(pipe(ends));
  for (int index = 0; index < ranks; ++index) {
    if (fork() != 0) continue;
    ncclUniqueId id;
    if (index == 0) OK(ncclGetUniqueId(&id));
    for (int other = 1; other < ranks && index == 0; ++other) OK(write(ends[1], &id, sizeof id) != sizeof id);
    if (index != 0) OK(read(ends[0], &id, sizeof id) != sizeof id);
    run({Rank{index, {}, {}, {}, {}, {}}}, id);
    exit(0);
  }
  for (int status; wait(&status) > 0;) failures += status != 0;
  return failures;
}

int main(int argc, char **argv) {
  if (argc < 5) return 2;
  ranks = atoi(argv[2]), count = atoi(argv[3]), rounds = atoi(argv[4]), in_graph = argc > 5;
  if (strcmp(argv[1], "apart") == 0) return run_apart();
  std::vector<Rank> all(ranks);
  for (int index = 0; index < ranks; ++index) all[index].index = index;
  ncclUniqueId id;
  OK(ncclGetUniqueId(&id));
  run(all, id);
}
