#pragma once

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exchange_tests.h"

// One rank that runs every collective. All its memory comes first and goes last, because freeing
// waits for the kernels of other threads, which may be waiting for this one.
class joined_rank {
 public:
  joined_rank(unsigned rank, unsigned ranks)
      : all(MUST(ws::communicator::create_rank(rank, ranks, stream_.handle, {2, 64}))) {
    // The larger count takes several kernels.
    for (const size_t count : {size_t{3}, size_t{601}}) {
      for (const collective kind : collectives) {
        works_.emplace_back(kind, rank, ranks, count, count == 3).fill(0);
      }
    }
  }

  void run(const std::vector<ws::rank_handle>& handles) {
    MUST(all.join(handles));
    for (const rank_work& work : works_) MUST(work.start(all, {work.arrays()}, {2}));
    MUST(all.wait());
    for (const rank_work& work : works_) work.check(true, stream_.handle);
  }

 private:
  own_stream stream_;
  std::vector<rank_work> works_;

 public:
  ws::communicator all;
};

TEST(ranks_join_between_threads) {
  joined_rank ranks[] = {{0, 3}, {1, 3}, {2, 3}};
  std::vector<ws::rank_handle> handles;
  for (const joined_rank& rank : ranks) handles.push_back(rank.all.handle());
  in_threads(3, [&](unsigned rank) { ranks[rank].run(handles); });
}

// Returns what the other end sent.
template <class T>
T trade(int socket, T own) {
  CHECK(send(socket, &own, sizeof own, MSG_NOSIGNAL) == sizeof own);
  CHECK(recv(socket, &own, sizeof own, MSG_WAITALL) == sizeof own);
  return own;
}

inline void be_rank_of_two(unsigned rank, int socket) {
  MUST(ws::on_device(rank % MUST(ws::device_count()), [&] {
    joined_rank own(rank, 2);
    std::vector<ws::rank_handle> handles(2, own.all.handle());
    handles[1 - rank] = trade(socket, handles[rank]);
    own.run(handles);
    trade(socket, 'x');  // neither frees its memory while the other may use it
    return ws::status{};
  }));
}

static const bool is_set = (second_rank = [] { be_rank_of_two(1, STDIN_FILENO); }, true);

TEST(ranks_join_between_processes) {
  int ends[2];
  CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  std::string program = "/proc/self/exe", flag = second_rank_flag;
  char* const arguments[] = {program.data(), flag.data(), nullptr};
  pid_t child;
  CHECK(posix_spawn(&child, arguments[0], &actions, nullptr, arguments, environ) == 0);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  be_rank_of_two(0, ends[0]);
  close(ends[0]);
  int ending;
  CHECK(waitpid(child, &ending, 0) == child && ending == 0);
}

TEST(ranks_refuse_wrong_handles) {
  const auto make = [](unsigned rank, uint32_t slots = 2) {
    return MUST(ws::communicator::create_rank(rank, 2, {}, {slots, 64}));
  };
  auto first = make(0), second = make(1), other_first = make(0), larger = make(1, 4);
  const rank_work work(collective::all_gather, 0, 2, 4, false);
  CHECK(ws::communicator::create_rank(2, 2).code == errc::invalid_argument);
  CHECK(work.start(first, {work.arrays()}, {}).code == errc::invalid_argument);
  for (const std::vector<ws::rank_handle>& handles : {std::vector{first.handle()},
                                                      {second.handle(), first.handle()},
                                                      {first.handle(), {}},
                                                      {first.handle(), larger.handle()},
                                                      {other_first.handle(), second.handle()}}) {
    CHECK(first.join(handles).code == errc::invalid_argument);
  }
  MUST(first.join({first.handle(), second.handle()}));
  CHECK(first.join({first.handle(), second.handle()}).code == errc::invalid_argument);
  CHECK(work.start(first, {work.arrays()}, {1, ws::tier::direct}).code == errc::unsupported);
  CHECK(first.all_reduce<float>({work.arrays()}, 4, ws::sum{}, {{}, {}, 17}).code ==
        errc::invalid_argument);
}
