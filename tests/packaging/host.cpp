// Usage: host PLUG_IN MODEL
// Loads plug_in.cpp, calls it and closes it, twice. It must be gone each time.
// That is hardest where the C++ library comes in with the plug-in, so this uses none of it.

#include <cstdio>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace {

using Play = bool (*)(const char*);

#ifdef _WIN32
HMODULE open_library(const char* file) { return LoadLibraryA(file); }
Play find_play(HMODULE library) {
  return reinterpret_cast<Play>(reinterpret_cast<void*>(GetProcAddress(library, "play")));
}
void close_library(HMODULE library) { FreeLibrary(library); }
bool is_loaded(const char* file) { return GetModuleHandleA(file) != nullptr; }
#else
void* open_library(const char* file) { return dlopen(file, RTLD_NOW | RTLD_LOCAL); }
Play find_play(void* library) { return reinterpret_cast<Play>(dlsym(library, "play")); }
void close_library(void* library) { dlclose(library); }
bool is_loaded(const char* file) { return dlopen(file, RTLD_NOW | RTLD_NOLOAD) != nullptr; }
#endif

int report(const char* fault) {
  std::printf("The plug-in %s\n", fault);
  return 1;
}

}  // namespace

int main(int /*count*/, char** arguments) {
  for (int round = 0; round < 2; ++round) {
    auto* const plug_in = open_library(arguments[1]);
    if (plug_in == nullptr) return report("does not load");
    if (!find_play(plug_in)(arguments[2])) return report("gives a wrong result");
    close_library(plug_in);
    if (is_loaded(arguments[1])) return report("stays in memory");
  }
}
