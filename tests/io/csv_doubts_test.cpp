// Lines and cells that can be read in two ways: each is read rightly, or is an Error with a remedy.

#include "tests/io/tables.hpp"

namespace kinglet::test {
namespace {

using testing::AllOf;

TEST(CsvDoubts, NoHeaderOfNumbersBecomesASample) {
  for (const auto* text : {"country,2019,2020,2021\nPeru,1.5,1.7,1.9\nChile,2.5,2.1,2.0\n",
                           "country,2021,2020\nPeru,1500,1700\n", "country,2020\nPeru,1.5\n",
                           ",2019,2020\nPeru,15,17\nChile,25,21\n", "2019,2020\n15,17\n",
                           "name,1,2,3\nAl,5,3,4\nBo,2,2,1\n", "0,1,2\n5,3,8\n7,1,1\n",
                           "id,400.5,401,401.5,402\na,0.3,0.1,0.2,0.5\n",
                           "drug,1,5,20\na,0.3,0.1,0.2\nb,0.5,0.6,0.7\n"}) {
    EXPECT_THAT(csv_error(text, {.ignore = 0}), HasSubstr("set .format.header")) << text;
  }
  EXPECT_THAT(csv("country,2020\nPeru,1.5\n", {.ignore = 0, .format = {.header = true}}),
              ElementsAre(1.5));
  EXPECT_THAT(csv("country,2020\nPeru,1.5\n", {.ignore = "country"}), ElementsAre(1.5));
}

TEST(CsvDoubts, RowsOfDataAreNoHeader) {
  for (const auto* text : {"1,2,3,4\n5,6,7,9\n", "1,2,3,4\n5,,7,8\n", "0,1,2,3\n4,5,6,7\n",
                           "a,1,2,3\na,5,3,4\n", "a,3.1,2,0.9\nb,8.2,2.5,3.7\n", "a,,,7\nb,5,3,4\n",
                           "a,1,2,3\nb,4.5,5.5,6.5\n", "Al,1950,2010,7\nBo,1960,2020,3\n"}) {
    EXPECT_THAT(csv(text, {.ignore = 0, .bad_cells = {.fill = 0}}).shape(), ElementsAre(2, 3))
        << text;
  }
  EXPECT_THAT(csv_error("a,-\nb,-\nc,1\n", {.ignore = 0, .bad_cells = {.fill = 0}}),
              HasSubstr("set .format.header"));
}

TEST(CsvDoubts, PandasDefaultNamesAreAHeader) {
  EXPECT_THAT(csv("0,1,2\n1.078,-0.937,2\n0.5,0.25,3\n"),
              ElementsAre(1.078, -0.937, 2, 0.5, 0.25, 3));
  EXPECT_THAT(csv("0,1,2\n1.5,,2\n,0.25,3\n", {.bad_cells = {.fill = 9}}),
              ElementsAre(1.5, 9, 2, 9, 0.25, 3));
  EXPECT_THAT(csv("0,1\n1.5,0.5\n-0.5,2.0\n"), ElementsAre(1.5, 0.5, -0.5, 2));
  EXPECT_THAT(table("0,1,2\n5,3,cat\n", {.target = -1}).class_names, ElementsAre("cat"));
  EXPECT_THAT(csv("0\n0.5\n1\n1.5\n"), ElementsAre(0, 0.5, 1, 1.5));
  EXPECT_THAT(csv_error("0,1\n0.1,0.995\n0.2,0.98\n"), HasSubstr("set .format.header"));
}

TEST(CsvDoubts, AnEmptyRowAmongDataIsARow) {
  const auto* text = "a,b\n1.5,2\n,\n3.5,4\n";
  std::vector<std::size_t> lines;
  EXPECT_THAT(csv(text, {.bad_cells = {.fill = 0}}), ElementsAre(1.5, 2, 0, 0, 3.5, 4));
  EXPECT_THAT(csv(text, {.bad_cells = {.drop_rows = true, .lines = &lines}}),
              ElementsAre(1.5, 2, 3.5, 4));
  EXPECT_THAT(lines, ElementsAre(3));
  EXPECT_THAT(csv_error(text), AllOf(HasSubstr("line 3"), HasSubstr(".format.skip_empty_rows")));
  EXPECT_THAT(csv(text, {.format = {.skip_empty_rows = true}}), ElementsAre(1.5, 2, 3.5, 4));
}

TEST(CsvDoubts, PaddingIsNeverFilledUnasked) {
  for (const auto* text : {"a,b\n1,2\n,\n", ",\n1,2\n", "a\n1\n\n2\n"}) {
    EXPECT_THAT(csv(text), ElementsAre(1, 2)) << text;
    EXPECT_THAT(csv_error(text, {.bad_cells = {.fill = 0}}), HasSubstr(".format.skip_empty_rows"))
        << text;
  }
  const CsvOptions keep{.format = {.skip_empty_rows = false}, .bad_cells = {.fill = 0}};
  EXPECT_THAT(csv("a,b\n1,2\n,\n\n", keep), ElementsAre(1, 2, 0, 0));
  EXPECT_THAT(csv("a\n1\n\n2\n", keep), ElementsAre(1, 0, 2));
  EXPECT_THAT(table("a,b\n1,2\n,\n", {.target = "b", .bad_cells = {.fill = 0}}).x, ElementsAre(1));
}

TEST(CsvDoubts, ACommentMarkCanBeAName) {
  EXPECT_THAT(table("%,speed,kind\n35,1,a\n80,2,b\n", {.target = -1}).x, ElementsAre(35, 1, 80, 2));
  EXPECT_THAT(table("#;a\n1;2\n", {}).feature_names, ElementsAre("#", "a"));
  EXPECT_THAT(table("%fat,age\n20,30\n", {.target = "%fat"}).y, ElementsAre(20));
  EXPECT_THAT(table("#fat,age\n20,30\n", {.target = "fat"}).y, ElementsAre(20));
  EXPECT_THAT(csv_error("%,a\n1,2\n3,4\n", {.format = {.header = true}}),
              HasSubstr("this row or the comment above it"));
}

TEST(CsvDoubts, NoRowIsLostAsAComment) {
  const auto doubt = AllOf(HasSubstr(".format.comments"), HasSubstr(".format.comment_mark"));
  const auto* glyphs = "glyph,w,h\n1,5,6\n#,1,2\n3,3,4\n";
  EXPECT_THAT(table_error(glyphs, {.target = "glyph", .classes = true}), doubt);
  EXPECT_THAT(table_error(glyphs, {.target = "glyph"}), doubt);
  for (const auto* text : {"id,a,b\n#1,1,2\n#2,3,4\n3,5,6\n", "id,a,b\n% up,1,2\n//,3,4\nx,5,6\n",
                           "id a b\n# 1 2\nx 3 4\ny 5 6\n", "#1,1,2\nx,3,4\ny,5,6\n"}) {
    EXPECT_THAT(csv_error(text, {.ignore = 0}), doubt) << text;
    EXPECT_THAT(csv(text, {.ignore = 0, .format = {.comments = false}}),
                ElementsAre(1, 2, 3, 4, 5, 6));
  }
  EXPECT_THAT(csv("id,a\n#x,1\n%,2\n", {.ignore = 0, .format = {.comment_mark = '#'}}),
              ElementsAre(2));
  EXPECT_THAT(csv("1,2\n;3,4\n5,6\n", {.format = {.comment_mark = ';'}}), ElementsAre(1, 2, 5, 6));
  EXPECT_THAT(csv("id,a\nx,1\n# checked, twice\n# so far,\ny,2\n", {.ignore = 0}),
              ElementsAre(1, 2));
}

TEST(CsvDoubts, FillErasesNoText) {
  const auto remedy = AllOf(HasSubstr("\"sex\""), HasSubstr(".categories"), HasSubstr(".ignore"));
  const auto* people = "age,sex,y\n22,male,0\n,female,1\n";
  EXPECT_THAT(table_error(people, {.target = "y"}), remedy);
  EXPECT_THAT(table_error(people, {.target = "y", .bad_cells = {.fill = 0}}), remedy);
  std::string late = "age,sex\n";
  for (int row = 0; row < 2000; ++row) late += "22,\n";
  const CsvOptions fill{.bad_cells = {.fill = 0}};
  EXPECT_THAT(csv_error(late + "23,male\n", fill), remedy);
  EXPECT_THAT(csv("a,b\n1,-\n2,-\n3,4\n", fill), ElementsAre(1, 0, 2, 0, 3, 4));
  for (const auto* text : {"a,b\nm,s\n1,2\n", "a,b\n1,2\na,b\n3,4\n"}) {
    EXPECT_THAT(csv_error(text, fill), HasSubstr(".format.skip_lines")) << text;
  }
  EXPECT_THAT(csv_error("Report,,\nx,1,5\ny,2,6\n", {.ignore = 0, .bad_cells = {.fill = 0}}),
              HasSubstr(".format.skip_lines"));
}

TEST(CsvDoubts, AmountsStayText) {
  for (const auto* text : {"a,b\n1,35%\n2,8%\n", "a;b\n1;3,50 \u20ac\n2;4,00 \u20ac\n",
                           "a,b\n1,-$5\n2,\"$1,200\"\n"}) {
    SCOPED_TRACE(text);
    const auto remedy = HasSubstr("save the column as plain numbers");
    EXPECT_THAT(csv_error(text), remedy);
    EXPECT_THAT(csv_error(text, {.bad_cells = {.fill = 0}}), remedy);
    EXPECT_THAT(table_error(text, {.target = "b"}), remedy);
    EXPECT_EQ(table(text, {.target = "b", .classes = true}).class_names.size(), 2U);
  }
}

TEST(CsvDoubts, VersionsAreNotMergedAsNumbers) {
  const TableOptions classes{.target = "v", .classes = true};
  EXPECT_THAT(table("a,v\n1,\"3.1\"\n2,\"3.10\"\n", classes).class_names,
              ElementsAre("3.1", "3.10"));
  for (const auto* text : {"a,v\n1,3.1\n2,3.10\n", "a,v\n1,3.10\n2,3.1\n"}) {
    EXPECT_THAT(table_error(text, classes), HasSubstr(".class_names"));
  }
  EXPECT_THAT(table("a,v\n1,3.1\n2,3.10\n", {.target = "v", .class_names = {"3.10", "3.1"}}).labels,
              ElementsAre(1, 0));
}

TEST(CsvDoubts, APointMayGroupThousands) {
  for (const auto* text :
       {"Preis\tZimmer\n250.000\t3\n980\t1\n", "Preis\n250.000\n980\n", "250.000 3\n980 1\n"}) {
    EXPECT_THAT(csv_error(text), HasSubstr("set .format.decimal")) << text;
    EXPECT_EQ(csv(text, {.format = {.decimal = ','}})[0], 250'000);
  }
  EXPECT_THAT(csv("a\tb\n1.250\t0.125\n", {.columns = "a"}), ElementsAre(1.25));
  EXPECT_THAT(csv("1.250 3\n2.500 1\n"), ElementsAre(1.25, 3, 2.5, 1));
}

TEST(CsvDoubts, TheLastColumnMayBeEmpty) {
  EXPECT_THAT(table_error("1,5,\n3,4,\n", {.target = -1}), HasSubstr("index from 0"));
  EXPECT_THAT(csv_error("1,5,\n3,4,\n", {.ignore = -1}), HasSubstr("index from 0"));
  EXPECT_THAT(table("1,5,\n3,4,\n", {.target = 1}).y, ElementsAre(5, 4));
  EXPECT_THAT(table("a,b,\n1,5,\n", {.target = -1}).y, ElementsAre(5));
}

}  // namespace
}  // namespace kinglet::test
