#pragma once

// What the files of the stand-in for Metal share.

#include "tests/standins/memory.hpp"
#include "tests/standins/objc.hpp"
#include "tests/standins/program.hpp"

namespace kinglet::standin::objc {

struct Buffer final : Object {
  Word receive(Message& message) override;
  std::shared_ptr<Allocation> memory;
};

struct Function final : Object {
  std::shared_ptr<Program> program;
  std::string name;
};

struct Pipeline final : Object {
  Word receive(Message& message) override;
  std::shared_ptr<Function> function;
};

std::shared_ptr<Object> new_command_queue();

}  // namespace kinglet::standin::objc
