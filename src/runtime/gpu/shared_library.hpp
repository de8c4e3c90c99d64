#pragma once

#include <string>
#include <vector>

namespace kinglet::detail {

// A library that is loaded at run time. It is never unloaded: GPU drivers leave threads behind.
class SharedLibrary {
 public:
  // Loads the first of `files` that can be. Otherwise throws `problem`, and why each one failed.
  SharedLibrary(const std::string& problem, const std::vector<std::string>& files);

  template <class Function>
  [[nodiscard]] Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

  [[nodiscard]] const std::string& file() const { return file_; }

 private:
  [[nodiscard]] void* symbol(const char* name) const;

  void* handle_ = nullptr;
  std::string file_;
};

}  // namespace kinglet::detail
