// Gives Python and RCCL their settings. They are made here, in each process, because a script
// between wavecheck and the program may replace whatever variables it was given.

static bool has_prefix(const char* text, const char* prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static char* real_getenv(const char* name) {
  size_t length = strlen(name);
  for (char** entry = environ; entry != NULL && *entry != NULL; ++entry) {
    if (has_prefix(*entry, name) && (*entry)[length] == '=') return *entry + length + 1;
  }
  return NULL;
}

static const char* const rccl_settings[][2] = {
    // No socket but on loopback, and no network card.
    {"NCCL_SOCKET_IFNAME", "=lo"},
    {"NCCL_SOCKET_FAMILY", "AF_INET"},
    {"NCCL_IB_DISABLE", "1"},
    {"NCCL_NET", "Socket"},
    {"NCCL_NET_PLUGIN", "none"},
    {"NCCL_OOB_NET_ENABLE", "0"},
    {"NCCL_RAS_ENABLE", "0"},
    // Ask the stand-in for the GPUs' links, not /sys/class/kfd.
    {"RCCL_USE_ROCM_SMI_LIB", "1"},
    {"HSA_NO_SCRATCH_RECLAIM", "1"},
};

// RCCL asks late, when the program itself may have set a variable or read rccl.conf.
char* getenv(const char* name) {
  for (size_t i = 0; i < sizeof rccl_settings / sizeof *rccl_settings; ++i) {
    if (strcmp(name, rccl_settings[i][0]) == 0) return (char*)rccl_settings[i][1];
  }
  char* value = real_getenv(name);
  if (value == NULL && strcmp(name, "NCCL_TOPO_FILE") == 0) return real_getenv(TOPOLOGY_VARIABLE);
  if (value != NULL && strcmp(name, "NCCL_COMM_ID") == 0 && strrchr(value, ':') != NULL) {
    static _Thread_local char on_loopback[sizeof "127.0.0.1:65535"];
    snprintf(on_loopback, sizeof on_loopback, "127.0.0.1:%.5s", strrchr(value, ':') + 1);
    return on_loopback;
  }
  return value;
}

// RCCL removes its shared memory only in a rank that gets to clean up.
int mkstemp(char* path) {
  int file = mkstemps(path, 0);
  if (file >= 0 && has_prefix(path, "/dev/shm/nccl-")) {
    forward("wavecheckRemoveAtEnd", (word[MAX_WORDS]){(word)path});
  }
  return file;
}

// Python runs the first sitecustomize.py on its path.
__attribute__((constructor)) static void put_python_folder_first(void) {
  const char* folder = real_getenv(PYTHON_VARIABLE);
  const char* rest = real_getenv("PYTHONPATH");
  if (folder == NULL || (rest != NULL && has_prefix(rest, folder))) return;
  char* path;
  bool more = rest != NULL && *rest != '\0';
  if (asprintf(&path, "%s%s%s", folder, more ? ":" : "", more ? rest : "") < 0) fail("asprintf");
  setenv("PYTHONPATH", path, true);
  free(path);
}
