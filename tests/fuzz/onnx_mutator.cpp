// Changes one field of a model at a time. A change of bytes nearly always breaks a length around
// it.

#include <google/protobuf/descriptor.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

#include "tests/fuzz/harness.hpp"

namespace kinglet::fuzz {
namespace {

using google::protobuf::Message;
using Field = google::protobuf::FieldDescriptor;

struct Place {
  Message* message;
  const Field* field;
};

class Mutator {
 public:
  Mutator(onnx::ModelProto& model, unsigned seed) : random_(seed), graph_(*model.mutable_graph()) {
    collect(model);
  }

  void mutate() {
    if (graph_.node_size() > 0 && random_() % 6 == 0) return borrow_node();
    const auto [message, field] = places_[random_() % places_.size()];
    field->is_repeated() ? mutate_list(*message, field) : mutate_one(*message, field);
  }

 private:
  int below(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

  void collect(Message& message) {
    const auto& access = *message.GetReflection();
    std::vector<const Field*> fields;
    access.ListFields(message, &fields);
    for (const Field* field : fields) {
      places_.push_back({&message, field});
      if (field->message_type() == nullptr) continue;
      if (!field->is_repeated()) collect(*access.MutableMessage(&message, field));
      for (int i = 0; field->is_repeated() && i < access.FieldSize(message, field); ++i) {
        collect(*access.MutableRepeatedMessage(&message, field, i));
      }
    }
  }

  // Puts a node that was seen before, in any model, between one of this graph and its readers.
  void borrow_node() {
    static std::vector<onnx::NodeProto> seen;
    const int index = below(graph_.node_size());
    if (seen.size() < 1000) seen.emplace_back();
    seen[random_() % 2 == 0 ? seen.size() - 1 : random_() % seen.size()] = graph_.node(index);
    onnx::NodeProto& added = *graph_.add_node() = seen[random_() % seen.size()];
    onnx::NodeProto& before = *graph_.mutable_node(index);
    if (before.output_size() == 0 || added.input_size() == 0) return;
    for (std::string& input : *added.mutable_input()) input = some_name();
    *added.mutable_output() = before.output();
    before.set_output(0, std::to_string(random_() % 10'000));
    added.set_input(0, before.output(0));
    for (int i = graph_.node_size() - 1; i > index + 1; --i) {
      graph_.mutable_node()->SwapElements(i, i - 1);
    }
  }

  std::string some_name() {
    const int index = below(graph_.node_size() + graph_.initializer_size() + 1) - 1;
    if (index >= graph_.node_size()) return graph_.initializer(index - graph_.node_size()).name();
    return index >= 0 && graph_.node(index).output_size() > 0 ? graph_.node(index).output(0) : "";
  }

  std::string mutated(std::string text, const Field* field) {
    const std::size_t size = text.size();
    if (field->name() == "raw_data" && size >= 8 && random_() % 2 == 0) {
      const std::int64_t number = awkward_number(random_);
      std::memcpy(&text[random_() % (size / 8) * 8], &number, 8);
      return text;
    }
    if (field->name() == "input" && random_() % 4 != 0) return some_name();
    text.resize(size + 24);
    text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
    return text;
  }

  void mutate_one(Message& message, const Field* field) {
    const auto& access = *message.GetReflection();
    const std::int64_t number = awkward_number(random_);
    switch (field->cpp_type()) {
      case Field::CPPTYPE_INT64:
        return access.SetInt64(&message, field, number);
      case Field::CPPTYPE_INT32:
        return access.SetInt32(&message, field, below(18));
      case Field::CPPTYPE_FLOAT:
        return access.SetFloat(&message, field, static_cast<float>(number) / 2);
      case Field::CPPTYPE_STRING:
        return access.SetString(&message, field, mutated(access.GetString(message, field), field));
      default:
        return access.ClearField(&message, field);
    }
  }

  void mutate_list(Message& message, const Field* field) {
    const auto& access = *message.GetReflection();
    const int size = access.FieldSize(message, field);
    const int index = below(size);
    const int choice = below(8);
    if (choice == 0 || choice == 1) {
      access.SwapElements(&message, field, index, size - 1);
      if (choice == 0) access.RemoveLast(&message, field);
    } else if (field->cpp_type() == Field::CPPTYPE_INT64) {
      const std::int64_t number = awkward_number(random_);
      choice == 2 ? access.AddInt64(&message, field, number)
                  : access.SetRepeatedInt64(&message, field, index, number);
    } else if (field->cpp_type() == Field::CPPTYPE_STRING) {
      const std::string text = mutated(access.GetRepeatedString(message, field, index), field);
      choice == 2 ? access.AddString(&message, field, text)
                  : access.SetRepeatedString(&message, field, index, text);
    } else if (field->message_type() != nullptr) {
      access.AddMessage(&message, field)
          ->CopyFrom(access.GetRepeatedMessage(message, field, index));
    }
  }

  std::minstd_rand random_;
  onnx::GraphProto& graph_;
  std::vector<Place> places_;
};

}  // namespace
}  // namespace kinglet::fuzz

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed) {
  const google::protobuf::LogSilencer quiet;
  onnx::ModelProto model;
  if (seed % 8 != 0 && model.ParseFromArray(data, static_cast<int>(size))) {
    kinglet::fuzz::Mutator(model, seed).mutate();
    if (const std::string bytes = model.SerializeAsString(); bytes.size() <= room) {
      std::ranges::copy(bytes, data);
      return bytes.size();
    }
  }
  return LLVMFuzzerMutate(data, size, room);
}
