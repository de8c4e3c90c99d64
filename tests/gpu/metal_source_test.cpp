// As near as Clang can come to checking Metal source without Apple's compiler.

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/gpu/small_programs.hpp"
#include "tests/gpu/standin_control.hpp"
#include "tests/gpu/vendor_tools.hpp"
#include "tests/gpu/workload_sources.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// What C++ for OpenCL allows and Metal does not. Every pointer and reference type is printed.
constexpr const char* rules = R"(
set traversal IgnoreUnlessSpelledInSource
set bind-root false
set output print
match lambdaExpr(isExpansionInMainFile()).bind("lambda")
match cxxRecordDecl(isExpansionInMainFile(), hasAnyBase(cxxBaseSpecifier())).bind("inheritance")
match typeLoc(isExpansionInMainFile(), anyOf(pointerTypeLoc(), referenceTypeLoc())).bind("pointer")
)";

// `type` ends in * or &. An inner pointer is a match of its own.
bool names_address_space(const std::string& type) {
  const std::size_t inner = type.rfind('*', type.size() - 2);
  const std::string pointee = inner == std::string::npos ? type : type.substr(inner);
  return pointee.find("__global") != std::string::npos ||
         pointee.find("__private") != std::string::npos;
}

std::vector<std::string> broken_rules(const std::string& source) {
  const std::string stem = STANDIN_FOLDER "/query" + std::to_string(getpid());
  std::ofstream(stem + ".rules") << rules;
  std::ofstream(stem + ".source") << source;
  // The stand-in's compile is the judge of errors, so warnings are off.
  const std::string command = "clang-query-19 -f '" + stem + ".rules' '" + stem +
                              ".source' -- " STANDIN_METAL_OPTIONS " -w -isystem '" STANDIN_SHIMS
                              "' >'" +
                              stem + ".output' 2>&1";
  EXPECT_EQ(std::system(command.c_str()), 0) << command;

  std::vector<std::string> broken;
  int pointers = 0;
  std::ifstream output(stem + ".output");
  for (std::string line; std::getline(output, line);) {
    if (line == "Binding for \"lambda\":") broken.emplace_back("lambda");
    if (line == "Binding for \"inheritance\":") broken.emplace_back("inheritance");
    if (line != "Binding for \"pointer\":" || !std::getline(output, line)) continue;
    ++pointers;
    if (!names_address_space(line)) broken.push_back(line);
  }
  EXPECT_GT(pointers, 0);
  for (const char* ending : {".rules", ".source", ".output"})
    std::filesystem::remove(stem + ending);
  return broken;
}

class MetalSource : public EachWorkload {
 protected:
  void SetUp() override {
    if (std::system("command -v clang-query-19 >/dev/null") != 0)
      KINGLET_SKIP_WITHOUT("clang-query-19");
  }

  FreshStandins standins_;
};

INSTANTIATE_TEST_SUITE_P(, MetalSource, testing::ValuesIn(EachWorkload::all()),
                         EachWorkload::name_of);

TEST_P(MetalSource, KeepsToTheLanguage) {
  const std::string source = training_source(GetParam(), Device::metal, sizeof(float));
  EXPECT_NO_THROW(open_driver(Device::metal)->compile(source));
  EXPECT_THAT(broken_rules(source), ElementsAre());
}

using MetalCheck = MetalSource;

TEST_F(MetalCheck, TheCompilerRefusesDoubleWrongSpacesAndReservedNames) {
  const auto log_of = [](const char* body) {
    return error_from(
        [&] { open_driver(Device::metal)->compile(source_with(Device::metal, body)); });
  };
  EXPECT_THAT(log_of("double wide = 0;"), HasSubstr("type 'double'"));
  EXPECT_THAT(log_of("data[0] *= 0.5;"), HasSubstr("double precision constant"));
  EXPECT_THAT(log_of("thread float* own = data;"), HasSubstr("__private float *"));
  for (const char* name : {"half", "kernel", "device", "constant", "thread", "vertex"}) {
    EXPECT_THAT(log_of((std::string("float ") + name + " = 0;").c_str()), HasSubstr("error"))
        << name;
  }
}

TEST_F(MetalCheck, TheRulesFindBarePointersLambdasAndInheritance) {
  const std::string source = source_with(Device::metal, "[](){}();") + R"(
      struct Derived : Item {};
      template <class T> void unused(T* bare, T& reference, device T* thread* fine);
      void nested(device float** outer);)";
  EXPECT_THAT(broken_rules(source),
              ElementsAre("lambda", "inheritance", "T *", "T &", "__global float *__generic *"));
}

}  // namespace
}  // namespace kinglet::test
