#include "tests/io/tables.hpp"

namespace kinglet::test {
namespace {

constexpr auto flats =
    "rooms,city,lift,area,price\n2,Quito,yes,50,7\n3,Lima,no,70,9\n1,Quito,no,30,4\n";

TEST(Categories, BecomeFeaturesInTheColumnsPlace) {
  const auto read = table(flats, {.target = "price", .categories = {"lift", "city"}});
  EXPECT_THAT(read.feature_names,
              ElementsAre("rooms", "city=Lima", "city=Quito", "lift=no", "lift=yes", "area"));
  EXPECT_THAT(read.x.shape(), ElementsAre(3, 6));
  EXPECT_THAT(read.x, ElementsAre(2, 0, 1, 0, 1, 50, 3, 1, 0, 1, 0, 70, 1, 0, 1, 1, 0, 30));
  EXPECT_THAT(read.y, ElementsAre(7, 9, 4));
  const auto codes =
      read_table<std::uint8_t>(bytes_of("a,b\n10,1\n9,2\n9.0,3\n"), {.categories = 0});
  EXPECT_THAT(codes.feature_names, ElementsAre("a=9", "a=10", "b"));
  EXPECT_THAT(codes.x, ElementsAre(0, 1, 1, 1, 0, 2, 1, 0, 3));
}

TEST(Categories, ReadASecondFileAlike) {
  TableOptions options{.target = "price", .categories = {"city", "lift"}};
  options.features = table(flats, options).feature_names;
  const auto* second = "price,area,lift,city,rooms\n5,40,no,Quito,2\n";
  EXPECT_THAT(table(second, options).x, ElementsAre(2, 0, 1, 1, 0, 40));
  options.categories = {};
  EXPECT_THAT(table(second, options).x, ElementsAre(2, 0, 1, 1, 0, 40));

  const auto* unseen = "price,area,lift,city,rooms\n5,40,no,Oslo,2\n";
  EXPECT_THAT(table_error(unseen, options), HasSubstr(R"("Oslo" is none of)"));
  options.bad_cells.fill = 0;
  EXPECT_THAT(table(unseen, options).x, ElementsAre(2, 0, 0, 1, 0, 40));
}

TEST(Categories, MayHoldAnyText) {
  const auto* text = "a=b,n\n<=5,1\n\"x, y\",2\n";
  const auto read = table(text, {.categories = "a=b"});
  EXPECT_THAT(read.feature_names, ElementsAre("a=b=<=5", "a=b=x, y", "n"));
  EXPECT_THAT(table(text, {.features = read.feature_names}).x, ElementsAre(1, 0, 1, 0, 1, 2));
  EXPECT_THAT(table("in,n\nNA,1\nEU,2\n", {.features = {"in=NA", "n", "in=EU"}}).x,
              ElementsAre(1, 1, 0, 0, 2, 1));
}

TEST(Categories, NeedNoHeaderOrNumbers) {
  const auto bare = table("7,red,a\n5,blue,b\n", {.target = -1, .categories = 1});
  EXPECT_THAT(bare.feature_names, ElementsAre("[0]", "[1]=blue", "[1]=red"));
  EXPECT_THAT(table("3,red,b\n", {.target = -1, .features = bare.feature_names}).x,
              ElementsAre(3, 0, 1));

  const TableOptions words{.target = 1, .categories = 0};
  const auto read = table("cap,kind\nflat,bad\n\nbell,good\nflat,good\n", words);
  EXPECT_THAT(read.x, ElementsAre(0, 1, 1, 0, 0, 1));
  EXPECT_THAT(read.labels, ElementsAre(0, 1, 1));
  EXPECT_THAT(table_error("flat,bad\nbell,good\nflat,good\n", words), HasSubstr(".format.header"));
}

TEST(Categories, HaveBadCells) {
  const auto* text = "city,y\nLima,a\n,b\nOslo,\n";
  TableOptions options{.target = "y", .categories = "city"};
  EXPECT_THAT(table_error(text, options),
              HasSubstr("line 3, column 1 (\"city\"): the cell is empty"));
  options.bad_cells.drop_rows = true;
  EXPECT_THAT(table(text, options).feature_names, ElementsAre("city=Lima"));
  options.bad_cells.fill = -1;
  EXPECT_THAT(table(text, options).x, ElementsAre(1, -1));
}

TEST(Categories, AreCheckedAgainstOptionsAndLimits) {
  EXPECT_THAT(table_error(flats, {.target = "city", .categories = "city"}),
              HasSubstr("not among the features"));
  EXPECT_THAT(table_error(flats, {.features = {"city", "city=Lima"}}), HasSubstr("twice"));
  EXPECT_THAT(table_error(flats, {.limits = {.columns = 6}, .categories = {1, 2}}),
              HasSubstr("make 7 features"));
  EXPECT_THAT(table_error(flats, {.limits = {.decompressed_bytes = 80}, .categories = {1, 2}}),
              HasSubstr("decompressed_bytes"));
}

}  // namespace
}  // namespace kinglet::test
