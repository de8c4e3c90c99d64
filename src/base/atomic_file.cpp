#include "src/base/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "src/base/fail.hpp"

namespace kinglet::detail {
namespace {

namespace fs = std::filesystem;

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

class OpenFile {
 public:
  explicit OpenFile(int descriptor) : descriptor_(descriptor) { require(descriptor >= 0); }
  ~OpenFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  [[nodiscard]] int descriptor() const { return descriptor_; }

  void write(std::initializer_list<std::string_view> pieces) const {
    constexpr std::size_t most = std::size_t{1} << 30;  // macOS refuses 2 GiB at once
    for (std::string_view rest : pieces) {
      while (!rest.empty()) {
        const ssize_t written = ::write(descriptor_, rest.data(), std::min(rest.size(), most));
        require(written >= 0 || errno == EINTR);
        if (written > 0) rest.remove_prefix(static_cast<std::size_t>(written));
      }
    }
  }

  // Some file systems report a full disk only here.
  void close() { require(::close(std::exchange(descriptor_, -1)) == 0 || errno == EINTR); }

 private:
  int descriptor_;
};

// Also where the last link points to nothing yet.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  for (int links = 0; fs::is_symlink(path); ++links) {
    if (links == most_links) throw std::system_error(ELOOP, std::generic_category());
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

// Sets `name` to that of a new file in `folder`.
int create_temporary(const fs::path& folder, fs::path& name) {
  static std::atomic<unsigned> count = 0;
  while (true) {
    name = folder / fmt::format(".kinglet-{}-{}.tmp", getpid(), count++);
    const int descriptor = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0 || errno != EEXIST) return descriptor;
  }
}

void replace(const fs::path& target, const struct stat* old,
             std::initializer_list<std::string_view> pieces) {
  const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
  fs::path temporary;
  OpenFile file(create_temporary(folder, temporary));
  try {
    if (old != nullptr) fchmod(file.descriptor(), old->st_mode & 0777);  // not every disk can
    file.write(pieces);
    require(fsync(file.descriptor()) == 0 || errno == EINVAL);
    file.close();
    require(std::rename(temporary.c_str(), target.c_str()) == 0);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
  // Makes the new name outlast a power cut, where the folder can be opened.
  if (const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
    fsync(OpenFile(descriptor).descriptor());
  }
}

}  // namespace

void write_atomically(std::string_view call, const std::string& path,
                      std::initializer_list<std::string_view> pieces) {
  if (path.empty()) fail("{}: the file name is empty", call);
  try {
    struct stat old{};
    if (stat(path.c_str(), &old) != 0) return replace(follow_links(path), nullptr, pieces);
    // Opening it also proves that it may be written, which renaming would not ask.
    OpenFile file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (S_ISREG(old.st_mode)) return replace(follow_links(path), &old, pieces);
    file.write(pieces);
    file.close();
  } catch (const std::system_error& error) {
    fail("{}: cannot write {}: {}", call, path, error.code().message());
  }
}

}  // namespace kinglet::detail
