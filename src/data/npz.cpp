// An .npz file is a zip archive with a file NAME.npy for each array.

#include <zip.h>

#include <algorithm>
#include <kinglet/npy.hpp>
#include <new>

#include "src/base/decompression.hpp"
#include "src/base/fail.hpp"
#include "src/base/text.hpp"
#include "src/data/npy_header.hpp"
#include "src/data/shape.hpp"

namespace kinglet::detail {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

[[noreturn]] void fail_in_zip(std::string_view path, zip_error_t* error) {
  const int code = zip_error_code_zip(error);
  if (code == ZIP_ER_MEMORY) throw std::bad_alloc();
  if (code == ZIP_ER_NOZIP) fail_to_read(path, "its zip directory is missing: it is cut short");
  if (code == ZIP_ER_NOPASSWD) fail_to_read(path, "it is encrypted");
  fail_to_read(path, fmt::format("its zip data is corrupt ({})", zip_error_strerror(error)));
}

class Entry final : public Decompressor {
 public:
  Entry(std::string path, zip_t* archive, const zip_stat_t& status)
      : path_(std::move(path)),
        file_(zip_fopen_index(archive, status.index, 0), zip_fclose),
        compressed_(status.comp_size),
        left_(status.size) {
    if (!file_) fail_in_zip(path_, zip_get_error(archive));
  }

  [[nodiscard]] std::uint64_t consumed() const override { return compressed_; }

  std::size_t read(std::span<unsigned char> bytes) override {
    std::size_t count = 0;
    while (count < bytes.size()) {
      const zip_int64_t more = zip_fread(file_.get(), &bytes[count], bytes.size() - count);
      if (more < 0) fail_in_zip(path_, zip_file_get_error(file_.get()));
      if (more == 0) break;
      count += static_cast<std::size_t>(more);
    }
    if (count > left_ || (count < bytes.size() && count != left_)) {
      fail_to_read(path_, "it does not have the size that the zip directory gives");
    }
    left_ -= count;
    return count;
  }

 private:
  std::string path_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_;
  std::uint64_t compressed_;
  std::uint64_t left_;
};

// Returns the file's size.
std::uint64_t check_is_zip(const FileOrBytes& file) {
  const auto source = open_raw_source(file);
  const auto size = source->remaining();
  if (!size) fail_to_read(file.name, "a zip archive cannot be read from a pipe");
  if (*size == 0) fail_to_read(file.name, "it is empty");
  std::string head(32, 0);
  source->read(as_unsigned(head));
  if (!head.starts_with("PK")) {
    refuse_other_formats(file.name, head);
    fail_to_read(file.name, "it is not an .npz file: it does not start as a zip archive does");
  }
  return *size;
}

Archive open_archive(const FileOrBytes& file) {
  zip_error_t error;
  zip_error_init(&error);
  const std::unique_ptr<zip_error_t, decltype(&zip_error_fini)> finish(&error, zip_error_fini);
  zip_source_t* source =
      file.is_in_memory ? zip_source_buffer_create(file.bytes.data(), file.bytes.size(), 0, &error)
                        : zip_source_file_create(file.name.c_str(), 0, -1, &error);
  if (source == nullptr) fail_in_zip(file.name, &error);
  Archive archive(zip_open_from_source(source, ZIP_RDONLY, &error), zip_discard);
  if (!archive) {
    zip_source_free(source);
    fail_in_zip(file.name, &error);
  }
  return archive;
}

std::string list_arrays(zip_t* archive) {
  constexpr zip_uint64_t most = 20;
  const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(archive, 0));
  std::string list;
  for (zip_uint64_t index = 0; index < std::min(count, most); ++index) {
    const char* stored = zip_get_name(archive, index, 0);
    std::string_view name = stored != nullptr ? stored : "";
    if (name.ends_with(".npy")) name.remove_suffix(4);
    list += (index == 0 ? "" : ", ") + in_quotes(name);
  }
  if (count > most) list += fmt::format(" and {} more", count - most);
  return count == 0 ? "none" : list;
}

}  // namespace

void read_npz_into(const FileOrBytes& file, const std::string& name, const FileLimits& limits,
                   Elements& out) {
  const std::uint64_t file_size = check_is_zip(file);
  const Archive archive = open_archive(file);
  zip_stat_t status;
  if (zip_stat(archive.get(), (name + ".npy").c_str(), 0, &status) != 0 &&
      zip_stat(archive.get(), name.c_str(), 0, &status) != 0) {
    fail_to_read(file.name, fmt::format("it has no array {}; it has {}", in_quotes(name),
                                        list_arrays(archive.get())));
  }

  const std::string path = file.name + ':' + printable(name);
  if (status.comp_size > file_size) {
    fail_to_read(path, fmt::format("the zip directory gives it {} bytes, in a file of {}",
                                   status.comp_size, file_size));
  }
  FileLimits entry_limits = limits;
  if (status.comp_method == ZIP_CM_STORE) entry_limits.decompressed_bytes = file_size;
  if (status.comp_method == ZIP_CM_STORE && status.size != status.comp_size) {
    fail_to_read(path, "it is not compressed, yet the zip directory gives it two sizes");
  }
  check_expansion(path, status.comp_size, status.size, entry_limits);
  const auto open = [&] { return std::make_unique<Entry>(path, archive.get(), status); };
  const auto source = limit_expansion(path, open(), open, entry_limits);
  const StoredArray array = read_npy_header(path, *source, limits);
  if (const auto count = element_count(array.shape);
      count && *count > status.size / array.type.size) {
    fail_to_read(path, fmt::format("it is cut short: its {} bytes cannot hold the shape {}",
                                   status.size, shape_text(array.shape)));
  }
  read_stored_array(path, *source, array, out);
}

}  // namespace kinglet::detail
