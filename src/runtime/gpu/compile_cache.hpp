#pragma once

#include <concepts>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace kinglet::detail {

// The process's one `Compiled` for `key`. A failure is not remembered, so the next call tries
// again.
template <class Compiled, std::invocable Compile>
std::shared_ptr<Compiled> compile_once(const std::string& key, Compile compile) {
  struct Cache {
    std::mutex mutex;
    std::map<std::string, std::shared_ptr<Compiled>> entries;
  };
  // Never destroyed: at exit, the vendor's library may have shut down already.
  static Cache& cache = *new Cache;

  const std::lock_guard lock(cache.mutex);
  const auto found = cache.entries.find(key);
  if (found != cache.entries.end()) return found->second;
  return cache.entries.emplace(key, compile()).first->second;
}

}  // namespace kinglet::detail
