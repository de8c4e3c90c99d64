#pragma once

#include <memory>

#include "tests/standins/program.hpp"

namespace kinglet::standin {

// What a cubin or PTX of the stand-in NVRTC stands for.
struct Image {
  std::shared_ptr<Program> program;
  int architecture = 0;
  bool is_ptx = false;
};

// Null if the stand-in did not make `bytes`.
const Image* find_image(const char* bytes);

}  // namespace kinglet::standin
