#pragma once

#include <span>
#include <string>
#include <string_view>

#include "src/runtime/gpu/source.hpp"

namespace kinglet::detail {

// What some of an entry's warps do. Its statements count those from 0, as `warp`.
struct EntryPart {
  int warps = 0;
  std::string statements;
};

// The text of a program, as entries are added to it.
class EntryWriter {
 public:
  EntryWriter(const Plan& plan, const Schedule& schedule, Device device, int real_bytes);

  static Dispatch dispatch_of(std::string_view name, int warps);

  void declare(std::string_view text) { text_ += text; }

  // `counter` is the member of the Queue that names the record.
  Dispatch add(std::string_view name, std::span<const EntryPart> parts,
               std::string_view counter = "tile");
  // With a block for each panel, which its statements know as `tile`.
  Dispatch add_for_panels(std::string_view name, int warps, std::string_view statements);
  // For any number of warps.
  void add_open(std::string_view name, std::string_view statements);

  std::string take_text() { return std::move(text_); }

 private:
  void write(const Dispatch& dispatch, std::string_view counter, std::string_view body);

  bool is_cuda_;
  int tile_panels_;
  int own_values_;
  std::string text_;
  std::string parameters_;
  std::string buffers_;
  std::string sizes_;
};

}  // namespace kinglet::detail
