// Loads a plug-in, trains in it and closes it. It links neither Kinglet nor oneTBB itself.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <initializer_list>

namespace {

bool train_in(const char* file, int threads) {
  void* plug_in = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (plug_in == nullptr) {
    std::puts(dlerror());
    return false;
  }
  const bool learned = reinterpret_cast<bool (*)(int)>(dlsym(plug_in, "train"))(threads);
  dlclose(plug_in);
  usleep(20'000);  // for the workers to run on
  return learned;
}

}  // namespace

int main(int /*count*/, char** arguments) {
  for (const int threads : {1, 2, 2, 2}) {
    if (!train_in(arguments[1], threads)) return 1;
  }
  // A crash needs a race to go one way; this shows its cause every time.
  if (dlopen(arguments[1], RTLD_NOW | RTLD_NOLOAD) != nullptr) return 0;
  std::puts("The plug-in was unloaded under oneTBB's workers");
  return 1;
}
