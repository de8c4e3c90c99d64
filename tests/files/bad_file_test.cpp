// Files that are short, corrupt or lying.

#include "src/formats/safetensors/stored_model.hpp"
#include "tests/files/common.hpp"
#include "tests/files/little_memory.hpp"

namespace kinglet::test {
namespace {

class BadFiles : public InFolder {
 protected:
  static std::string untyped_refusal(const std::string& bytes, const FileLimits& limits = {}) {
    return error_from([&] { detail::read_model_bytes(bytes.data(), bytes.size(), "it", limits); });
  }

  // A file with no tensors. A ' stands for a quote.
  static std::string of_network(const std::string& input, const std::string& layers) {
    return edited(with_header(R"({"__metadata__":{"kinglet.version":"1","kinglet.network":"?"}})"),
                  "?", "{'input':" + input + ",'layers':[" + layers + "]}");
  }

  Model<Chain<Input<2>, Dense<3, Relu>, Dense<2>>> model_;
  std::string good_ = saved(decltype(model_)(Seed{1}));
};

struct Edit {
  const char* from;
  const char* to;
  const char* message;
};

TEST_F(BadFiles, AFileCutShortIsNamedAndChangesNothing) {
  const std::string before = saved(model_);
  std::ofstream(path_, std::ios::binary) << good_.substr(0, good_.size() - 1);
  EXPECT_THAT(error_from([&] { load(model_, path_); }),
              AllOf(HasSubstr(path_), HasSubstr("cut short")));
  for (std::size_t size = 0; size < good_.size(); ++size) {
    EXPECT_THROW(load(model_, std::span(good_).first(size)), Error) << size;
  }
  EXPECT_TRUE(saved(model_) == before);
  EXPECT_THAT(refusal(model_, good_ + ' '), HasSubstr("other bytes follow"));
}

TEST_F(BadFiles, OtherThingsAreToldApart) {
  EXPECT_THAT(error_from([&] { load(model_, path_); }), HasSubstr("No such file"));
  EXPECT_THAT(error_from([&] { load(model_, folder_); }), HasSubstr("a folder"));
  EXPECT_THAT(refusal(model_, "PK\3\4 and so on"), HasSubstr("torch.save"));
  EXPECT_THAT(refusal(model_, "version 1 of a pointer"), HasSubstr("Git LFS"));
  EXPECT_THAT(refusal(model_, std::string(20, '\xff')), HasSubstr("no safetensors file"));
  EXPECT_THAT(refusal(model_, with_header("[]")), HasSubstr("must be an object"));
  EXPECT_THAT(untyped_refusal(contents(fixture("torch_f32"))), HasSubstr("no network"));
  EXPECT_THAT(refusal(model_, good_, LoadOptions{.epsilon = -1}), HasSubstr("epsilon is -1"));
}

TEST_F(BadFiles, EveryPartOfTheHeaderIsChecked) {
  const Edit edits[] = {
      {R"(version":"1")", R"(version":"3")", "version 3, and this Kinglet reads up to version 2"},
      {R"(version":"1")", R"(version":"x")", "not a positive whole number"},
      {R"(version":"1")", R"(version":1)", "must be a string"},
      {"kinglet.network", "other", "lacks \"kinglet.network\""},
      {"{", "{,", "not valid JSON"},
      {"2.bias", "0.bias", "names \"0.bias\" twice"},
      {"[3,2]", "[3,-2]", "whole number"},
      {"[3,2]", "[3,3]", "does not match its 24 bytes"},
      {"[3,2]", "[4611686018427387910,1]", "does not match its 24 bytes"},
      {"[3,2]", "[3,2,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]", "FileLimits::rank"},
      {"[3,2]", "[2,3]", "is [2, 3], but Dense<3> (layer 1) needs [3, 2]"},
      {"[0,24]", "[24,0]", "a start and an end"},
      {"[0,24]", "[4,28]", "starts at byte 4"},
      {"[24,36]", "[20,32]", "starts at byte 20"},
      {"'Dense'", "'Lstm\\\\u001b'", "unknown layer \"Lstm?\""},
      {"'outputs':3", "'outputs':3.5", "whole number"},
      {"'outputs':3", "'outputs':4294967299", "whole number"},
      {"'outputs':3", "'outputs':3,'tied':true", "not part of the format"},
      {"'outputs':3,", "", "lacks \"outputs\""},
      {"'input':[2]", "'input':[1,1,1,1,1,1,2]", "more than six"},
      {"'less_equal'", "'system'", "unknown operation"},
      {"'less_equal',0,1", "'less_equal',0,2", "an earlier operation"},
      {"'less_equal',0,1", "'less_equal',0", "1 operands, not 2"},
      {"'less_equal'", "'add'", "must name a condition"},
      {"'select',2,1,0", "'select',2,2,0", "must name a number"},
      {"'select',2,1,0", "'not',2", "must end in a number"},
  };
  for (const Edit& edit : edits) {
    const std::string bytes = edited(good_, edit.from, edit.to);
    EXPECT_THAT(refusal(model_, bytes), HasSubstr(edit.message)) << edit.to;
    EXPECT_THAT(untyped_refusal(bytes), HasSubstr(edit.message)) << edit.to;
  }
}

TEST_F(BadFiles, EveryPartOfVersionTwoIsChecked) {
  const std::string long_name = "'" + std::string(64, 'x') + "'";
  const Edit edits[] = {
      {"'reflect'", "'mirror'", "unknown choice \"mirror\""},
      {"'reduction':'mean'", "'reduction':1", "must be a string"},
      {"'early'", "''", "has 1 to 63 bytes"},
      {"'early'", long_name.c_str(), "has 1 to 63 bytes"},
      {"'early'", "'late'", "no Keep before this Recall"},
      {"'functor'", "'activation'", "lacks \"functor\""},
      {"['input',1]", "['input',2]", "one of 2 branches"},
      {"['input',1]", "['input']", "0 operands, not 1"},
      {"['input']", "['input',1]", "1 operands, not 0"},
      {"'Block','layers':[]", "'Block'", "lacks \"layers\""},
      {"'Block','layers':[]", "'Add','layers':[]", "at least one branch"},
      {"'PRelu'", "'PRelu','layers':[]", "not part of the format"},
      {"'momentum':0.5", "'momentum':'nan'", "from 0 to 1"},
      {"'axes':[1,2]", "'axes':[1,3]", "axes of its"},
      {"'begin':1", "'begin':-1", "0 <= Begin"},
      {"'factor':2", "'factor':2000000000", "more than 2147483647 values"},
  };
  const std::string good = contents(fixture("version2_model"));
  for (const Edit& edit : edits) {
    EXPECT_THAT(untyped_refusal(edited(good, edit.from, edit.to)), HasSubstr(edit.message))
        << edit.to;
  }
}

TEST_F(BadFiles, ValuesInsideALayerCount) {
  std::string branches = "{'kind':'Block','layers':[]}";
  for (int i = 0; i < 100; ++i) branches += ",{'kind':'Slice','begin':0,'end':1,'axis':0}";
  EXPECT_THAT(
      untyped_refusal(of_network("[1000000]", "{'kind':'Add','layers':[" + branches + "]}")),
      HasSubstr("workspace_bytes"));
  // Its output is one value, cut from a billion.
  EXPECT_THAT(
      untyped_refusal(of_network(
          "[1,2]",
          "{'kind':'ConvTranspose','channels':1,'kernel':1,'stride':1000000000,'dilation':1,"
          "'pad_before':1000000000,'pad_after':0,'output_pad':0,'groups':1,'bias':false}")),
      HasSubstr("workspace_bytes"));
}

TEST_F(BadFiles, AnyChangedByteGivesAModelOrAnError) {
  int refused = 0;
  for (std::size_t place = 0; place < good_.size(); ++place) {
    std::string bytes = good_;
    bytes[place] = static_cast<char>(bytes[place] ^ (1 << place % 4));
    try {
      EXPECT_EQ(detail::read_model_bytes(bytes.data(), bytes.size(), "it").values.size(), 17);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, good_.size() / 2);
}

TEST_F(BadFiles, AnAbsurdNetworkIsRefusedBeforeItIsAllocated) {
  EXPECT_THAT(
      untyped_refusal(of_network("[40000]", "{'kind':'Dense','outputs':50000,'bias':true}")),
      HasSubstr("not those of its network"));
  EXPECT_THAT(untyped_refusal(of_network("[2]", "{'kind':'Dense','outputs':-1,'bias':true}")),
              HasSubstr("at least one output"));
  EXPECT_THAT(untyped_refusal(of_network("[2000000000]", "")), HasSubstr("workspace_bytes"));
  EXPECT_THAT(
      untyped_refusal(of_network("[1,1,1]",
                                 "{'kind':'MaxPool','kernel':40000,'stride':1,'dilation':1,"
                                 "'pad_before':20000,'pad_after':20000,'ceil_mode':false}")),
      HasSubstr("workspace_bytes"));
}

TEST_F(BadFiles, APoolsPaddingCountsInEveryChannel) {
  const std::string pool =
      "{'kind':'MaxPool','kernel':1000000,'stride':1,'dilation':1,"
      "'pad_before':500000,'pad_after':500000,'ceil_mode':false}";
  EXPECT_THAT(untyped_refusal(of_network("[500,1]", pool)), HasSubstr("workspace_bytes"));
}

TEST_F(BadFiles, ATypeOfUnknownWidthVouchesForNoValues) {
  const auto with_weights = [](const std::string& outputs) {
    return edited(
        of_network("[40000]", "{'kind':'Dense','outputs':" + outputs + ",'bias':false}"), "{",
        R"({"0.weight":{"dtype":"F0","data_offsets":[0,0],"shape":[)" + outputs + ",40000]},");
  };
  expect_little_memory(
      [&] { EXPECT_THAT(untyped_refusal(with_weights("5000")), HasSubstr("is F0")); });
  EXPECT_THAT(untyped_refusal(with_weights("60000")), HasSubstr("more than 2147483647 parameters"));
}

TEST_F(BadFiles, ALargeFileIsJudgedByItsHeader) {
  const auto refusal_of = [&](const std::string& type, const std::string& metadata) {
    const std::string header = edited(
        edited(of_network("[10000]", "{'kind':'Dense','outputs':5000,'bias':false}"), "{",
               R"({"0.weight":{"data_offsets":[0,200000000],"shape":[5000,10000],"dtype":")" +
                   type + "\"},"),
        R"("kinglet.version")", metadata + R"("kinglet.version")");
    std::ofstream(path_, std::ios::binary) << header;
    std::filesystem::resize_file(path_,
                                 header.size() + 200'000'000);  // a hole, which takes no room
    return error_from([&] { AnyPredictor{path_}; });
  };
  expect_little_memory([&] {
    EXPECT_THAT(refusal_of("I32", ""), HasSubstr("is I32"));
    EXPECT_THAT(refusal_of("F32", R"("kinglet.classes":"[",)"), HasSubstr("its classes"));
  });
}

TEST_F(BadFiles, ANameTooLongToPairIsRefused) {
  EXPECT_THAT(refusal(model_, edited(good_, "0.bias", std::string(1000, 'x') + ".bias")),
              HasSubstr("has more than 1000 bytes"));
}

TEST_F(BadFiles, EachLimitCanBeRaised) {
  const auto repeat = [](const std::string& text, int count) {
    std::string all;
    while (count-- > 0) all += text;
    return all;
  };
  const auto expect_limit = [](const std::string& bytes, const char* name,
                               const FileLimits& raised) {
    EXPECT_THAT(untyped_refusal(bytes), HasSubstr(std::string("FileLimits::") + name));
    EXPECT_NO_THROW(detail::read_model_bytes(bytes.data(), bytes.size(), "it", raised)) << name;
  };
  const std::string flatten = "{'kind':'Flatten'}";
  const std::string many_layers = repeat(flatten + ',', 4095) + flatten + "]}";
  for (const std::string kind : {"Residual", "Block", "Add", "Multiply", "Concat"}) {
    const std::string start = "{'kind':'" + kind + "','layers':[";
    expect_limit(of_network("[1]", repeat(start, 33) + flatten + repeat("]}", 33)), "nesting",
                 {.nesting = 33});
    expect_limit(of_network("[1]", start + many_layers), "layers", {.layers = 4097});
  }
  expect_limit(of_network("[1]", "{'kind':'Combine','layers':[" + flatten +
                                     "],'functor':[['input']" + repeat(",['sin',0]", 32768) + "]}"),
               "operations", {.operations = 32769});
  expect_limit(of_network("[1]", repeat("{'kind':'Flatten'},", 4096) + "{'kind':'Flatten'}"),
               "layers", {.layers = 4097});
  expect_limit(of_network("[1]", "{'kind':'Apply','activation':[['input']" +
                                     repeat(",['sin',0]", 32768) + "]}"),
               "operations", {.operations = 32769});
  expect_limit(of_network("[20000000]", ""), "workspace_bytes", {.workspace_bytes = 80'000'000});
  expect_limit(edited(good_, "{", "{" + std::string(4 << 20, ' ')), "header_bytes",
               {.header_bytes = 5 << 20});
  EXPECT_THAT(untyped_refusal(with_header(std::string(1 << 20, '['))), HasSubstr("JSON values"));
  EXPECT_THAT(untyped_refusal(good_, {.rank = -1}), HasSubstr("must not be negative"));
}

}  // namespace
}  // namespace kinglet::test
