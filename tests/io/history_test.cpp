#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <kinglet/history.hpp>
#include <limits>
#include <locale>
#include <sstream>

#include "src/base/atomic_file.hpp"
#include "src/training/loss_curve.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class WrittenFile : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "kinglet-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = name;
    path = folder / "file";
  }
  void TearDown() override { fs::remove_all(folder); }

  [[nodiscard]] std::string contents() const {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
  }

  fs::path folder;
  fs::path path;
};

struct DecimalComma : std::numpunct<char> {
  [[nodiscard]] char do_decimal_point() const override { return ','; }
};

TEST_F(WrittenFile, OfAHistoryInAnyLocale) {
  const History history{{{.number = 1, .loss = 0.1, .seconds = 2, .learning_rate = 1e-5},
                         {2, 0.05, 1.5, 0.25, 0.75, 0.001}}};
  const std::string svg = detail::loss_curve(history);
  const std::locale before = std::locale::global(std::locale(std::locale(), new DecimalComma));
  history.save_csv(path);
  EXPECT_EQ(contents(),
            "epoch,loss,seconds,validation_loss,validation_accuracy,learning_rate\n"
            "1,0.1,2,,,1e-05\n2,0.05,1.5,0.25,0.75,0.001\n");
  history.save_svg(path);
  EXPECT_EQ(contents(), svg);
  std::locale::global(before);
  // From 0.1 to 0.05, on an axis that goes from 0.05 at the bottom to 0.25 at the top.
  EXPECT_THAT(svg, HasSubstr("M84.0 287.0L692.0 368.0"));
  EXPECT_THAT(svg, HasSubstr(">validation<"));
}

TEST(LossCurve, HasFiniteCoordinatesWhateverTheLosses) {
  using Limits = std::numeric_limits<double>;
  const double losses[] = {0,
                           1,
                           1 + 1e-15,
                           -3,
                           1e-310,
                           1e-200,
                           1e-199,
                           1e199,
                           1e299,
                           Limits::max(),
                           Limits::infinity(),
                           Limits::quiet_NaN()};
  std::vector<History> histories{{}, {{{7, 1}}}};
  for (const double first : losses) {
    for (const double second : losses) histories.push_back({{{1, first}, {2, second}}, 1});
  }
  for (const History& history : histories) {
    const std::string svg = detail::loss_curve(history);
    EXPECT_THAT(svg, testing::Not(testing::AnyOf(HasSubstr("nan"), HasSubstr("inf"))));
    EXPECT_LT(svg.size(), 5000U);
  }
}

TEST_F(WrittenFile, StaysWholeWhenAWriteFails) {
  detail::write_atomically("save", path, {"old", " text"});
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small{100, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  const std::string message =
      error_from([&] { detail::write_atomically("save", path, {std::string(200, 'x')}); });
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(message, HasSubstr("save: cannot write " + path.string()));
  EXPECT_EQ(contents(), "old text");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  EXPECT_THAT(error_from([&] { History{}.save_csv(folder / "no" / "file"); }),
              HasSubstr("No such"));
  EXPECT_THAT(error_from([&] { History{}.save_svg(folder); }), HasSubstr("directory"));
}

// As a shell's `>> file` and `> file` leave it.
TEST_F(WrittenFile, BehindStandardOutputKeepsWhatCameBeforeAndAfter) {
  fs::create_symlink("/dev/stdout", folder / "link");
  for (const fs::path& name : {fs::path("/dev/stdout"), fs::path("/dev/fd/1"), folder / "link"}) {
    for (const int mode : {O_APPEND, O_TRUNC}) {
      std::ofstream(path) << "old ";
      std::fflush(stdout);
      const int output = dup(STDOUT_FILENO);
      const int file = open(path.c_str(), O_WRONLY | mode);
      dup2(file, STDOUT_FILENO);
      std::printf("before ");
      const std::string message = error_from([&] {
        detail::write_atomically("save", name, {"saved"});
        detail::write_atomically("save", "/dev/fd/9999", {"to a closed one"});
      });
      std::printf(" after");
      std::fflush(stdout);
      dup2(output, STDOUT_FILENO);
      close(output);
      close(file);
      EXPECT_THAT(message, HasSubstr("cannot write /dev/fd/9999"));
      EXPECT_EQ(contents(), std::string(mode == O_APPEND ? "old " : "") + "before saved after");
    }
  }
}

TEST_F(WrittenFile, BehindADescriptorForReadingStaysAsItIs) {
  std::ofstream(path) << "input";
  const int file = open(path.c_str(), O_RDONLY);
  EXPECT_THAT(error_from([&] { History{}.save_csv("/dev/fd/" + std::to_string(file)); }),
              HasSubstr("cannot write"));
  close(file);
  EXPECT_EQ(contents(), "input");
}

TEST_F(WrittenFile, KeepsLinksAndPermissions) {
  constexpr fs::perms owners = fs::perms::owner_read | fs::perms::owner_write;
  fs::create_symlink("file", folder / "link");
  detail::write_atomically("save", folder / "link", {"first"});
  fs::permissions(path, owners);
  detail::write_atomically("save", folder / "link", {"second"});
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(contents(), "second");
  EXPECT_EQ(fs::status(path).permissions(), owners);
}

}  // namespace
}  // namespace kinglet::test
