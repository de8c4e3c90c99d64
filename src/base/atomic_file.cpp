#include "src/base/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <concepts>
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

  // Apple's fsync leaves the data in the drive's cache. Network disks have no F_FULLFSYNC.
  [[nodiscard]] bool flush() const {
#ifdef F_FULLFSYNC
    if (fcntl(descriptor_, F_FULLFSYNC) == 0) return true;
#endif
    return fsync(descriptor_) == 0 || errno == EINVAL;
  }

  // Some file systems report a full disk only here.
  void close() { require(::close(std::exchange(descriptor_, -1)) == 0 || errno == EINTR); }

 private:
  int descriptor_;
};

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

// Whether the path stands for an open file of some process, as /dev/fd/1 and /proc/1/fd/1 do.
bool is_descriptor(const fs::path& path) {
  std::error_code missing;
  const fs::path folder = fs::canonical(folder_of(path), missing);
  return folder == "/dev/fd" ||
         (folder.string().starts_with("/proc/") && folder.filename() == "fd");
}

// Also where the last link points to nothing yet. It stops at a descriptor.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  for (int links = 0; fs::is_symlink(path) && !is_descriptor(path); ++links) {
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
  const fs::path folder = folder_of(target);
  fs::path temporary;
  OpenFile file(create_temporary(folder, temporary));
  try {
    if (old != nullptr) fchmod(file.descriptor(), old->st_mode & 0777);  // not every disk can
    file.write(pieces);
    require(file.flush());
    file.close();
    require(std::rename(temporary.c_str(), target.c_str()) == 0);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
  // Makes the new name outlast a power cut, where the folder can be opened.
  if (const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
    static_cast<void>(OpenFile(descriptor).flush());
  }
}

// Where a path leads, and what is there now.
struct Target {
  explicit Target(const std::string& name) : path(follow_links(name)) {
    exists = stat(name.c_str(), &status) == 0;
    require(exists || (errno == ENOENT && !is_descriptor(path)));
    // Renaming would not ask whether the old file may be written.
    require(!exists || is_descriptor(path) ||
            faccessat(AT_FDCWD, name.c_str(), W_OK, AT_EACCESS) == 0);
    if (S_ISDIR(status.st_mode)) throw std::system_error(EISDIR, std::generic_category());
  }

  [[nodiscard]] bool is_replaced() const {
    return !exists || (S_ISREG(status.st_mode) && !is_descriptor(path));
  }

  // For one that is not replaced.
  [[nodiscard]] int open_stream() const {
    std::error_code missing;
    if (fs::equivalent(folder_of(path), "/dev/fd", missing)) {
      const int own = std::stoi(path.filename().string());
      if (own == STDOUT_FILENO) std::fflush(stdout);  // what was printed before comes first
      // A copy shares the position, so the program's next output follows ours. A pipe or a
      // terminal has none, and its copy might not block.
      if (S_ISREG(status.st_mode) || S_ISSOCK(status.st_mode))
        return fcntl(own, F_DUPFD_CLOEXEC, 0);
    }
    return open(path.c_str(), O_WRONLY | O_CLOEXEC | (S_ISREG(status.st_mode) ? O_APPEND : 0));
  }

  fs::path path;
  struct stat status{};
  bool exists = false;
};

void with_target(std::string_view call, const std::string& path,
                 const std::invocable<const Target&> auto& use) {
  if (path.empty()) fail("{}: the file name is empty", call);
  try {
    use(Target(path));
  } catch (const std::system_error& error) {
    fail("{}: cannot write {}: {}", call, path, error.code().message());
  }
}

}  // namespace

void write_atomically(std::string_view call, const std::string& path,
                      std::initializer_list<std::string_view> pieces) {
  with_target(call, path, [&](const Target& target) {
    if (target.is_replaced()) {
      return replace(target.path, target.exists ? &target.status : nullptr, pieces);
    }
    OpenFile stream(target.open_stream());
    stream.write(pieces);
    stream.close();
  });
}

void check_writable(std::string_view call, const std::string& path) {
  with_target(call, path, [](const Target& target) {
    if (!target.is_replaced()) return;  // closing a pipe would end its reader
    fs::path temporary;
    const OpenFile file(create_temporary(folder_of(target.path), temporary));
    unlink(temporary.c_str());
  });
}

}  // namespace kinglet::detail
