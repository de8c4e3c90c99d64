#include <cmath>
#include <tuple>

#include "tests/io/tables.hpp"

namespace kinglet::test {
namespace {

std::string utf16(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(is_big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(is_big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(ReadCsv, GivesOneArrayForEveryForm) {
  const std::string forms[] = {
      "1.5,-2\n3000,4.25\n",
      "a,b\r\n1.5,-2\r\n3000,4.25",
      "a,b\r1.5,-2\r3000,4.25\r\x1a",
      "\ufeff1.5\t-2\n3000\t4.25\n",
      "a;b\n1,5;-2\n3000;4,25\n",
      "1,5 -2\n3000 4,25\n",
      "1.5|-2\n3000|4.25\n",
      "   1.5000e+00  -2.0000e+00 \n   3.0000D+03 \t 4.2500e+00\n",
      "\"a, \"\"x\"\"\",\"b\nc\"\n\"1.5\",\"-2\"\n\"3,000\",\"4.25\"\n",
      "a,b\n\"1,5\",-2\n3000,\"4,25\"\n",
      "a;b\n1,5;\u22122\n3.000,0;4,25\n",
      "Gr\366\337e;b\n1,5;-2\n3\240000;+4,25\n",
      "# a b\n\n1.5, -2  # checked\n% 7,7\n\n3000 , 4.25\n\n",
      "sep=;\r\nResults;;\r\n;;\r\na;b;\r\n1,5;-2;\r\n3000;4,25;\r\n;;\r\n",
      "Results, final\nExported,2024\n\na,b\n1.5,-2\n3000,4.25\n",
      "Some results here\n1.5 -2\n3000 4.25\n",
      ",a,b\n0,1.5,-2\n1,3000,4.25\n",
      ",0,1\n0,1.5,-2\n1,3000,4.25\n",
      "\"a\" \"b\"\n\"1\" 1.5 -2\n\"2\" 3000 4.25\n",
      ",a,,b\n,1.5,,-2\n,3000,,4.25\n",
      utf16(u"\ufeffa\t\U0001f600\r\n1.5\t-2\r\n3000\t4.25\r\n", false),
      utf16(u"1.5,-2\n3000,4.25\n", true)};
  for (const std::string& form : forms) {
    SCOPED_TRACE(form);
    for (const Bytes& contents : {bytes_of(form), gzip(bytes_of(form))}) {
      const auto array = read_csv<float>(TemporaryFile(contents).path());
      EXPECT_THAT(array.shape(), ElementsAre(2, 2));
      EXPECT_THAT(array, ElementsAre(1.5, -2, 3000, 4.25));
    }
  }
}

TEST(ReadTable, DecodesAnyEncodingThatIsNamed) {
  const auto names = [](std::string_view text, const std::string& encoding) {
    return table(text, {.format = {.encoding = encoding}}).feature_names;
  };
  // The second byte of the first character is a '|'.
  EXPECT_THAT(names("\x83\x7c|b\n1|2\n", "SHIFT_JIS"), ElementsAre("\u30dd", "b"));
  EXPECT_THAT(names("\xe2\xe5\xf1\n1\n", "CP1251"), ElementsAre("\u0432\u0435\u0441"));
  EXPECT_THAT(table("x,y\n1,\xe0", {.target = "y", .format = {.encoding = "CP1255"}}).class_names,
              ElementsAre("\u05d0"));
  EXPECT_THAT(csv_error("a\n1\n\xff\n", {.format = {.encoding = "UTF-8"}}),
              HasSubstr("line 3: it is cut short, or is not UTF-8"));
  EXPECT_THAT(csv_error("1\n", {.format = {.encoding = "runes"}}),
              HasSubstr("no encoding \"runes\""));
}

TEST(ReadTable, DecodesTheUsualEncodingsUnasked) {
  EXPECT_THAT(table("\x80,\x81\n1,2\n", {}).feature_names, ElementsAre("\u20ac", "\xc2\x81"));
  EXPECT_THAT(csv({"\xff\xfe\0\0"
                   "7\0\0\0",
                   8}),
              ElementsAre(7));
  EXPECT_THAT(csv(utf16(u"\ufeffa,b\n\xd83d,1\n", false), {.ignore = 0}), ElementsAre(1));
  EXPECT_THAT(csv_error(utf16(u"\ufeff1\n", false) + '2'), HasSubstr("cut short"));
  // Some of these pairs straddle the pieces in which the file is read.
  std::u16string text = u"\ufeffx,y\n";
  for (int row = 0; row < 40'000; ++row) text += u"1,\U0001f600\n";
  EXPECT_THAT(table(utf16(text, true), {.target = 1}).class_names, ElementsAre("\U0001f600"));
}

TEST(ReadTable, ComposesNamesInEveryScript) {
  const auto read =
      table("m\u00b2,\uff21,c\u030c\n1,\uff12,\u304b\u3099\n3,4,\u304c\n", {.target = "\u010d"});
  EXPECT_THAT(read.feature_names, ElementsAre("m\u00b2", "A"));
  EXPECT_THAT(read.class_names, ElementsAre("\u304c"));
  EXPECT_THAT(read.x, ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(csv_error("1\n1\u00b2\n"), HasSubstr("is not a number"));
}

TEST(ReadCsv, NamesTheFileLineColumnAndText) {
  const TemporaryFile file(bytes_of("\"a\n\",b\r\n1,2\r\n\r\n# note\r\n3,4x\r\n"));
  EXPECT_THAT(
      error_from([&] { std::ignore = read_csv<float>(file.path()); }),
      HasSubstr(file.path().string() + R"(": line 6, column 2 ("b"): "4x" is not a number)"));
}

TEST(ReadCsv, RefusesWhatIsBadOrAmbiguous) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"1,,3\n4,,6\n", "line 1, column 2: the cell is empty"},
      {"1,2\n#N/A,4\n", "line 2, column 1: \"#N/A\" is not a number"},
      {"0,5;1\n4,;2\n", "\"4,\" is not a number"},
      {"0,5;1\n4,E2;2\n", "\"4,E2\" is not a number"},
      {"1,nan\n", "\"nan\" is not a number"},
      {"a\n1.5\n\"\"\n", "line 3, column 1 (\"a\"): the cell is empty"},
      {"1,2\n3,4,5\n6,7,8\n", "line 1, column 2: \"2\" ends the row, but the table has 3"},
      {"1,2\n3,4\n5,6,7\n", "line 3, column 3: \"7\" ends the row"},
      {"a,b\nm,s\n1,2\n", "line 2, column 1 (\"a\"): \"m\" is not a number"},
      {"a,b\n1,5,2,5\n", "the header has 2 names, but rows have 4 cells"},
      {"1,x,3\n4,5,6\n", "set .format.header"},
      {"0,1\n0.5,2\n1.0,3\n", "set .format.header"},
      {"0,1\n63,0.5\n64,1.0\n", "set .format.header"},
      {"0\n0.5\n0.25\n", "set .format.header"},
      {"Results\n1\t0.5\n2\t0.4\n3\t0.3\n", "line 1: it may be a title, or a header"},
      {"a,b\n1,2\n########,3\n", "line 3, column 1 (\"a\"): \"########\" is not a number"},
      {"a,b\n1,2\n#BEZUG!,3\n", "\"#BEZUG!\" is not a number"},
      {"kind,pixels\n1,32 13 60\n0,25 33 7\n", "\"32 13 60\" is not a number"},
      {"x\n1,5\n2,5\n", "may be one number or two"},
      {"a;b\n1,234;5\n", "may have decimals or thousands"},
      {"0,5;1\n0.5;2\n", "line 2, column 1: \"0.5\" does not have the decimal mark ','"},
      {",a\n0.5,1\n", "may be data or an index"},
      {"1,2\n\"3,4\n", "line 2: a quote opens here"},
      {"1e999\n", "does not fit double"},
      {"a,b\n", "no rows"},
      {"# a\n\n", "no rows"},
      {"", "it is empty"},
      {{"1,2\n3\0", 6}, "line 2: it holds a zero byte"},
      {"PK\x03\x04", "save a spreadsheet as CSV"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(csv_error(text), HasSubstr(cause)) << text;
}

TEST(ReadCsv, LetsOptionsSettleDoubts) {
  EXPECT_THAT(csv("x\n1,5\n", {.format = {.decimal = ','}}), ElementsAre(1.5));
  EXPECT_THAT(csv("x\n1,5\n", {.format = {.separator = ','}}), ElementsAre(1, 5));
  EXPECT_THAT(csv("1,234;5\n", {.format = {.decimal = '.'}}), ElementsAre(1234, 5));
  EXPECT_THAT(csv("1,234;5\n", {.format = {.decimal = ','}}), ElementsAre(1.234, 5));
  EXPECT_THAT(csv("0,1\n0.5,2\n", {.format = {.header = true}}), ElementsAre(0.5, 2));
  EXPECT_THAT(csv("0,1\n0.5,2\n", {.format = {.header = false}}), ElementsAre(0, 1, 0.5, 2));
  EXPECT_THAT(csv("9,9\n1,2\n", {.format = {.skip_lines = 1}}), ElementsAre(1, 2));
}

TEST(ReadCsv, LosesNoRowOrColumnToAGuess) {
  EXPECT_THAT(csv("date,temp\nJan 1 2024,16\nJan 2 2024,5\n", {.ignore = 0}), ElementsAre(16, 5));
  EXPECT_THAT(csv("-9 2,5 -9\n2,5 -9 0\n"), ElementsAre(-9, 2.5, -9, 2.5, -9, 0));
  EXPECT_THAT(csv("Results\nepoch\tloss\n1\t5\n2\t4\n3\t3\n"), ElementsAre(1, 5, 2, 4, 3, 3));
  EXPECT_THAT(csv("a b\n1 5 6\n2 7 8\n3 9 1\n", {.format = {.header = true}}),
              ElementsAre(5, 6, 7, 8, 9, 1));
  EXPECT_THAT(csv_error("sepal length  sepal width\n1.5 2\n3.5 4\n", {.format = {.header = true}}),
              HasSubstr("the header has 4 names"));
  EXPECT_THAT(csv_error("id,n,x\nA1,bob,1\n#12,al,2\n", {.columns = "x"}),
              HasSubstr("may start a row or a comment"));
  EXPECT_THAT(table_error("fig,,\nfig,1,2\npear,3,4\n", {.target = 0}),
              HasSubstr("line 1, column 2: the cell is empty"));
}

TEST(ReadCsv, ChoosesColumns) {
  const auto* text = "id,a,B\nx y,1,2\nz,3,4\n";
  EXPECT_THAT(csv(text, {.columns = {"b", "a"}}), ElementsAre(2, 1, 4, 3));
  EXPECT_THAT(csv(text, {.columns = -1}), ElementsAre(2, 4));
  EXPECT_THAT(csv(text, {.ignore = {0, "B"}}), ElementsAre(1, 3));
  EXPECT_THAT(csv_error(text, {.columns = "c"}), HasSubstr(R"(it has "id", "a", "B")"));
  EXPECT_THAT(csv_error(text, {.columns = 3}), HasSubstr("none has the index 3"));
  EXPECT_THAT(csv_error("a,a\n1,2\n", {.columns = "a"}), HasSubstr("are both named"));
  EXPECT_THAT(csv("# a b\n1,2\n", {.columns = "b"}), ElementsAre(2));
}

TEST(ReadCsv, DropsOrFillsBadCells) {
  const auto* text = "a,b\n1,2\nNA,3\n4,\n5,6\n";
  std::vector<std::size_t> lines;
  EXPECT_THAT(csv(text, {.bad_cells = {.drop_rows = true, .lines = &lines}}),
              ElementsAre(1, 2, 5, 6));
  EXPECT_THAT(lines, ElementsAre(3, 4));
  EXPECT_THAT(csv(text, {.bad_cells = {.fill = -1}}), ElementsAre(1, 2, -1, 3, 4, -1, 5, 6));
  EXPECT_THAT(csv_error<int>(text, {.bad_cells = {.fill = NAN}}), HasSubstr("not fit int32_t"));
  EXPECT_THAT(table(text, {.target = "b", .bad_cells = {.drop_rows = true, .fill = 0}}).x,
              ElementsAre(1, 0, 5));
}

TEST(ReadCsv, ConvertsExactly) {
  EXPECT_THAT(csv<std::int64_t>("9007199254740993.0,1e3,-9223372036854775808,TRUE\n"),
              ElementsAre(9007199254740993, 1000, INT64_MIN, 1));
  EXPECT_THAT(csv<float>("7.038531e-26,1e-60,-inf\n"), ElementsAre(7.038531e-26F, 0, -INFINITY));
  for (const auto* text : {"1.5", "1.05", "256", "-1", "1.00000000000000001", "inf"}) {
    EXPECT_THAT(csv_error<std::uint8_t>(text), HasSubstr("does not fit uint8_t")) << text;
  }
}

TEST(ReadCsv, ReadsBeyondItsWindow) {
  std::string text = "name;n\r\n";
  for (int i = 0; i < 20'000; ++i)
    text += (i % 9 ? "x;" : "\"a\r\nb\";") + std::to_string(i) + "\r\n";
  const auto array = csv(text + "x;0,5", {.columns = "n"});
  ASSERT_EQ(array.size(), 20'001U);
  for (std::size_t i = 0; i < 20'000; ++i) ASSERT_EQ(array[i], i);
  EXPECT_EQ(array[20'000], 0.5);
  EXPECT_THAT(csv_error(text + "x;y", {.columns = "n"}), HasSubstr("line 22225, column 2"));
}

TEST(ReadCsv, KeepsToItsLimits) {
  EXPECT_THAT(csv_error("1,2,3\n", {.limits = {.columns = 2}}), HasSubstr("FileLimits::columns"));
  EXPECT_THAT(csv_error(std::string(200'000, '1'), {.limits = {.line_bytes = 100'000}}),
              HasSubstr("line 1: it is longer than the 100000 bytes of FileLimits::line_bytes"));
}

TEST(ReadTable, TurnsNamesIntoLabels) {
  const auto [x, y, labels, feature_names, class_names] = table(
      "a,kind,b\n1,pear,2\n3, \"caf\xe9\" ,4\n5,pear,6\n7,cafe\xcc\x81,8\n", {.target = "kind"});
  EXPECT_THAT(x, ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
  EXPECT_THAT(labels, ElementsAre(1, 0, 1, 0));
  EXPECT_THAT(y, ElementsAre(1, 0, 1, 0));
  EXPECT_THAT(feature_names, ElementsAre("a", "b"));
  EXPECT_THAT(class_names, ElementsAre("caf\xc3\xa9", "pear"));

  const TableOptions same{.target = "kind", .features = feature_names, .class_names = class_names};
  const auto second = table("kind,b,a\npear,2,1\n", same);
  EXPECT_THAT(second.x, ElementsAre(1, 2));
  EXPECT_THAT(second.labels, ElementsAre(1));
  EXPECT_THAT(table_error("kind,b,a\nfig,2,1\n", same),
              HasSubstr("\"fig\" is none of the classes"));
}

TEST(ReadTable, KeepsNumericTargets) {
  EXPECT_THAT(table("1,3\n2,0\n", {.target = -1}).labels, ElementsAre(3, 0));
  const auto real = table("1,3.5\n2,0\n", {.target = -1});
  EXPECT_THAT(real.y, ElementsAre(3.5, 0));
  EXPECT_THAT(real.labels, IsEmpty());
  EXPECT_THAT(table("1,2,3\n", {.target = {2, 0}}).y, ElementsAre(3, 1));
  const auto coded = table("1,10\n2,-1\n3,9\n4,9.0\n", {.target = -1, .classes = true});
  EXPECT_THAT(coded.labels, ElementsAre(2, 0, 1, 1));
  EXPECT_THAT(coded.class_names, ElementsAre("-1", "9", "10"));
  EXPECT_THAT(table("0;1,00\n0;1\n0;1,5\n0;1,50\n", {.target = -1, .classes = true}).class_names,
              ElementsAre("1", "1.5"));
}

TEST(ReadTable, MakesNoClassOfASlip) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"x,y\n1,2.5\n2,oops\n3,4\n", "\"oops\" is not a number"},
      {"x,y\n1,yes\n2,NA\n", "\"NA\" stands for a missing value"},
      {"x,y\n1,yes\n2,no\n3,0\n", "\"0\" is a number among names"},
      {"x,y\n1,yes\n2,Yes.\n", "\"Yes.\" is nearly \"yes\""},
      {"1990,2000,kind\n5,3,a\n4,2,a\n", "set .format.header"}};
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(table_error(text, {.target = -1}), HasSubstr(cause));
  }
  const auto* colours = "colour,x\n#f00,1\nblue,2\n";
  EXPECT_THAT(table_error(colours, {.target = 0}), HasSubstr("may start a row or a comment"));
  EXPECT_THAT(table(colours, {.target = 0, .format = {.comments = false}}).x, ElementsAre(1, 2));
}

}  // namespace
}  // namespace kinglet::test
