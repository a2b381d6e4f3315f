// The numbers of fields are those of onnx.proto, and each function names its message.

#include "recognizer/onnx/onnx-graph.h"

#include "base/error.h"
#include "base/text.h"
#include "base/version.h"

namespace doppio::recognizer {
namespace {

constexpr int kFloat = 1;  // TensorProto.DataType
constexpr int kInt64 = 7;

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 128; value >>= 7) bytes += static_cast<char>((value & 127) | 128);
  return bytes + static_cast<char>(value);
}

std::string Number(int field, int64_t value) { return Varint(field << 3) + Varint(value); }

std::string Bytes(int field, std::string_view bytes) {
  return (Varint(field << 3 | 2) + Varint(bytes.size())).append(bytes);
}

std::string ValueInfoProto(const std::string& name, const std::vector<std::string>& dims) {
  std::string shape;
  for (const std::string& dim : dims) {
    const std::optional<int64_t> size = ParseNumber<int64_t>(dim);
    shape += Bytes(1, size ? Number(1, *size) : Bytes(2, dim));
  }
  return Bytes(1, name) + Bytes(2, Bytes(1, Number(1, kFloat) + Bytes(2, shape)));
}

std::string AttributeProto(const OnnxGraph::Attribute& attribute) {
  constexpr int kType = 20;
  std::string bytes = Bytes(1, attribute.name);
  if (attribute.numbers.empty()) return bytes + Bytes(4, attribute.text) + Number(kType, 3);
  if (attribute.numbers.size() == 1) return bytes + Number(3, attribute.numbers[0]) + Number(kType, 2);
  for (const int64_t number : attribute.numbers) bytes += Number(8, number);
  return bytes + Number(kType, 7);
}

}  // namespace

void OnnxGraph::AddInput(const std::string& name, const std::vector<std::string>& dims) {
  graph_ += Bytes(11, ValueInfoProto(name, dims));
}

void OnnxGraph::AddOutput(const std::string& name, const std::vector<std::string>& dims, const std::string& value) {
  AddNode("Identity", {value}, name, {});
  graph_ += Bytes(12, ValueInfoProto(name, dims));
}

void OnnxGraph::AddMetadata(std::string_view key, std::string_view value) {
  metadata_ += Bytes(14, Bytes(1, key) + Bytes(2, value));
}

std::string OnnxGraph::NewName(std::string_view kind) { return fmt::format("{}/{}_{}", scope_, kind, count_++); }

// TensorProto
std::string OnnxGraph::AddTensor(int type, const Ints& shape, std::span<const std::byte> data) {
  std::string name = NewName("constant");
  std::string tensor;
  for (const int64_t dim : shape) tensor += Number(1, dim);
  tensor += Number(2, type) + Bytes(8, name) + Bytes(9, {reinterpret_cast<const char*>(data.data()), data.size()});
  graph_ += Bytes(5, tensor);
  return name;
}

std::string OnnxGraph::Floats(std::span<const float> values, const Ints& shape) {
  return AddTensor(kFloat, shape, std::as_bytes(values));
}

std::string OnnxGraph::Integers(const Ints& values) {
  return AddTensor(kInt64, {std::ssize(values)}, std::as_bytes(std::span(values)));
}

// NodeProto
void OnnxGraph::AddNode(std::string_view type, const std::vector<std::string>& inputs, const std::string& output,
                        const std::vector<Attribute>& attributes) {
  std::string node;
  for (const std::string& input : inputs) node += Bytes(1, input);
  node += Bytes(2, output) + Bytes(3, output) + Bytes(4, type);
  for (const Attribute& attribute : attributes) node += Bytes(5, AttributeProto(attribute));
  graph_ += Bytes(1, node);
}

std::string OnnxGraph::Op(std::string_view type, const std::vector<std::string>& inputs,
                          const std::vector<Attribute>& attributes) {
  std::string output = NewName(type);
  AddNode(type, inputs, output, attributes);
  return output;
}

// ModelProto
std::string OnnxGraph::Serialize() const {
  constexpr int kIrVersion = 7;
  constexpr int kOperatorSet = 13;
  if (graph_.size() >= size_t{1} << 31)
    Fail("the network takes {}, and an ONNX file holds 2 GB", FormatBytes(static_cast<double>(graph_.size())));
  return Number(1, kIrVersion) + Bytes(2, "Doppio") + Bytes(3, Version()) + Bytes(7, graph_ + Bytes(2, "nnet3")) +
         Bytes(8, Number(2, kOperatorSet)) + metadata_;
}

}  // namespace doppio::recognizer
