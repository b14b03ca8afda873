// The part of the stand-in libamdhip64 that lives in the user's program. It knows nothing of HIP:
// each exported function, generated after this file, sends its name and raw arguments to wavecheck
// and returns the answer. protocol.go has the other end, and defines the capitalised constants.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef uint64_t word;

struct hello {
  word major_version, forked_from, inherited_calls, forked_after_use;
};

struct request {
  char name[NAME_BYTES];
  word arguments[MAX_WORDS];
};

struct command {
  word kind, operands[4];
  char text[TEXT_BYTES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t connection_key;  // each thread's socket, plus one
static int control = -1;              // this process's socket
static bool used;                     // a call other than a registration has been made
static word registrations;            // inherited ones included
static word pid;
static struct hello self;

static _Noreturn void fail(const char* what) {
  fprintf(stderr, "wavecheck: %s: %s: %s\n", program_invocation_name, what, strerror(errno));
  _exit(2);
}

// Room for the one file that a message may carry.
union rights {
  struct cmsghdr header;
  char space[CMSG_SPACE(sizeof(int))];
};

enum { no_file = -1 };

static void send_message(int socket, const void* bytes, size_t size, int file) {
  union rights rights = {.header = {.cmsg_len = CMSG_LEN(sizeof file),
                                    .cmsg_level = SOL_SOCKET,
                                    .cmsg_type = SCM_RIGHTS}};
  struct iovec data = {(void*)bytes, size};
  struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
  if (file != no_file) {
    memcpy(CMSG_DATA(&rights.header), &file, sizeof file);
    message.msg_control = &rights;
    message.msg_controllen = sizeof rights;
  }
  if (TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) < 0) {
    fail("cannot reach the simulator");
  }
  if (file != no_file) close(file);
}

static int receive_file(int socket) {
  union rights rights;
  word unused;
  struct iovec data = {&unused, sizeof unused};
  struct msghdr message = {
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
  int file = no_file;
  if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) > 0 &&
      CMSG_FIRSTHDR(&message) != NULL) {
    memcpy(&file, CMSG_DATA(&rights.header), sizeof file);
  }
  return file;
}

// The simulator closes its end only after it has said why, or when it has been killed.
static void receive_message(int socket, void* bytes, size_t size) {
  ssize_t received = TEMP_FAILURE_RETRY(recv(socket, bytes, size, 0));
  if (received < 0 && errno != ECONNRESET) fail("cannot reach the simulator");
  if (received <= 0) _exit(2);
}

static void open_pair(int ends[2]) {
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) fail("socketpair");
}

static _Noreturn void fail_as_stranger(void) {
  errno = EACCES;
  fail("only a program that `wavecheck run` has started, and its descendants, reach the simulator");
}

// Anybody may take a name that has fallen free, so the listener must be this user's.
static int connect_to_simulator(void) {
  const char* name = getenv(SOCKET_VARIABLE);
  struct sockaddr_un address = {.sun_family = AF_UNIX};  // a leading zero: no file has the name
  if (name == NULL || strlen(name) >= sizeof address.sun_path - 1) fail_as_stranger();
  strcpy(address.sun_path + 1, name);
  socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name);
  int end = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (end < 0 || TEMP_FAILURE_RETRY(connect(end, (struct sockaddr*)&address, size)) < 0) {
    fail("cannot reach the simulator");
  }
  struct ucred listener;
  size = sizeof listener;
  if (getsockopt(end, SOL_SOCKET, SO_PEERCRED, &listener, &size) < 0 || listener.uid != geteuid()) {
    fail_as_stranger();
  }
  return end;
}

static void map_arena(int arena) {
  if (mmap((void*)ARENA_BASE, ARENA_BYTES, PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_NORESERVE | MAP_FIXED_NOREPLACE, arena, 0) != (void*)ARENA_BASE) {
    fail("cannot map device memory");
  }
  madvise((void*)ARENA_BASE, ARENA_BYTES, MADV_DONTDUMP);
}

// Finds the release of HIP that an object was linked against, since some answers differ by release.
static int note_major_version(struct dl_phdr_info* object, size_t size, void* version) {
  (void)size;
  const ElfW(Dyn)* entries = NULL;
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const ElfW(Phdr)* segment = &object->dlpi_phdr[i];
    if (segment->p_type == PT_DYNAMIC) entries = (void*)(object->dlpi_addr + segment->p_vaddr);
  }
  const char* names = NULL;
  for (const ElfW(Dyn)* entry = entries; entry && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_STRTAB) continue;
    // The loader relocates this entry only where it may write.
    word address = entry->d_un.d_ptr;
    names = (const char*)(address < object->dlpi_addr ? address + object->dlpi_addr : address);
  }
  for (const ElfW(Dyn)* entry = entries; names && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED &&
        sscanf(names + entry->d_un.d_val, "libamdhip64.so.%lu", (word*)version) == 1) {
      return true;
    }
  }
  return false;
}

static void connect_process(void) {
  control = connect_to_simulator();
  int arena = receive_file(control);
  if (arena == no_file) fail_as_stranger();
  if (!self.forked_from) map_arena(arena);
  close(arena);
  // Opened here because a process may always read itself, whatever the ptrace policy.
  int memory = open("/proc/self/mem", O_RDWR | O_CLOEXEC);
  if (memory < 0) fail("/proc/self/mem");
  pid = getpid();
  dl_iterate_phdr(note_major_version, &self.major_version);
  send_message(control, &self, sizeof self, memory);
}

static void close_connection(void* value) { close((intptr_t)value - 1); }

static void lock_process(void) { pthread_mutex_lock(&lock); }

static void unlock_process(void) { pthread_mutex_unlock(&lock); }

static void forget_parent(void) {
  if (control >= 0) {
    close(control);
    self = (struct hello){
        .forked_from = pid, .inherited_calls = registrations, .forked_after_use = used};
  }
  control = -1;
  used = false;
  pthread_setspecific(connection_key, NULL);
  unlock_process();
}

static void initialise(void) {
  pthread_key_create(&connection_key, close_connection);
  pthread_atfork(lock_process, unlock_process, forget_parent);
}

static void obey(const struct command* command) {
  const word* operands = command->operands;
  switch (command->kind) {
    case COMMAND_CALL:
      ((void (*)(word, word, word))operands[0])(operands[1], operands[2], operands[3]);
      break;
    case COMMAND_PRINT: {
      FILE* stream = operands[0] ? stderr : stdout;
      fwrite(command->text, 1, operands[1], stream);
      fflush(stream);
      break;
    }
    case COMMAND_STOP:
      // A thread that waits for the GPU may hold the lock.
      if (ftrylockfile(stdout) == 0) fflush(stdout);
      _exit(1);
  }
}

static _Noreturn void* serve_commands(void* unused) {
  (void)unused;
  for (struct command command;;) {
    receive_message(control, &command, sizeof command);
    obey(&command);
    send_message(control, &command.kind, sizeof(word), no_file);
  }
}

// The thread takes no signal, so that the program's handlers run where it expects them.
static void start_serving_commands(void) {
  sigset_t all, previous;
  pthread_t thread;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  if ((errno = pthread_create(&thread, NULL, serve_commands, NULL)) != 0) fail("pthread_create");
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static int thread_connection(bool registers) {
  lock_process();
  if (control < 0) connect_process();
  // Registrations run before main, and must leave the program single-threaded and free to fork.
  registrations += registers;
  if (!registers && !used) {
    used = true;
    start_serving_commands();
  }
  unlock_process();

  intptr_t known = (intptr_t)pthread_getspecific(connection_key);
  if (known != 0) return known - 1;
  int ends[2];
  open_pair(ends);
  send_message(control, &pid, sizeof pid, ends[1]);
  pthread_setspecific(connection_key, (void*)(intptr_t)(ends[0] + 1));
  return ends[0];
}

static word forward(const char* name, const word arguments[MAX_WORDS]) {
  int saved_errno = errno;
  pthread_once(&once, initialise);
  // A forked child that only exits has nothing to tell.
  if (control < 0 && strcmp(name, "__hipUnregisterFatBinary") == 0) return 0;

  struct request request = {0};
  strncpy(request.name, name, sizeof request.name - 1);
  memcpy(request.arguments, arguments, sizeof request.arguments);
  // Only this side can give the program a file descriptor.
  enum { descriptor_argument = 4 };
  int descriptor = strstr(name, "ExportToShareableHandle") ? memfd_create(name, MFD_CLOEXEC) : -1;
  if (descriptor >= 0) request.arguments[descriptor_argument] = descriptor;
  int connection = thread_connection(strncmp(name, REGISTER, strlen(REGISTER)) == 0);
  word result;
  send_message(connection, &request, sizeof request, no_file);
  receive_message(connection, &result, sizeof result);
  if (descriptor >= 0 && result != 0) close(descriptor);
  errno = saved_errno;
  return result;
}

// The two HIP calls that only this side can answer.
int hipGetProcAddress(const char* name, void** function, int version, word flags, int* status) {
  enum { success = 0, invalid_value = 1, not_found = 1, first_with_new_properties = 600 };
  (void)flags;
  if (name == NULL || function == NULL) return invalid_value;
  if (version >= first_with_new_properties && strcmp(name, "hipGetDeviceProperties") == 0) {
    name = "hipGetDevicePropertiesR0600";
  }
  *function = dlsym(RTLD_DEFAULT, name);
  if (status != NULL) *status = *function ? success : not_found;
  return *function ? success : invalid_value;
}

int hipGetDriverEntryPoint(const char* name, void** function, word flags, int* status) {
  enum { newest_version = 700 };
  return hipGetProcAddress(name, function, newest_version, flags, status);
}

int hipGetDriverEntryPoint_spt(const char* name, void** function, word flags, int* status) {
  return hipGetDriverEntryPoint(name, function, flags, status);
}

// Every function takes as many words as the longest does. The spare ones are read from the caller's
// frame and ignored.
#define WORDS(type)                                                                               \
  type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, type k, type l, \
      type m, type n, type o, type p
#define FORWARD(name) \
  word name(WORDS(word)) { return forward(#name, (word[]){WORDS()}); }
