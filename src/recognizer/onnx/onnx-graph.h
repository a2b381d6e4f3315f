// Writes ONNX files. The few messages that this takes are encoded here, because linking Protocol Buffers would cost
// every tool its start-up time and tie the build to one version of it. The tests run ONNX's own checker on the result.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace doppio::recognizer {

// Values are known by name. Each function that adds one returns its name.
class OnnxGraph {
 public:
  using Ints = std::vector<int64_t>;

  // One number is written as an integer, and more as a list.
  struct Attribute {
    std::string name;
    Ints numbers;
    std::string text;  // If there are no numbers.
  };

  // A dimension is a number, or the name of a free one.
  void AddInput(const std::string& name, const std::vector<std::string>& dims);
  void AddOutput(const std::string& name, const std::vector<std::string>& dims, const std::string& value);
  void AddMetadata(std::string_view key, std::string_view value);

  // What the names of later values begin with.
  void SetScope(std::string scope) { scope_ = std::move(scope); }

  std::string Floats(std::span<const float> values, const Ints& shape);
  std::string Scalar(float value) { return Floats({&value, 1}, {}); }
  std::string Integers(const Ints& values);
  std::string Op(std::string_view type, const std::vector<std::string>& inputs,
                 const std::vector<Attribute>& attributes = {});

  // The file, for operator set 13.
  std::string Serialize() const;

 private:
  std::string NewName(std::string_view kind);
  std::string AddTensor(int type, const Ints& shape, std::span<const std::byte> data);
  void AddNode(std::string_view type, const std::vector<std::string>& inputs, const std::string& output,
               const std::vector<Attribute>& attributes);

  std::string graph_;  // The encoded fields of a GraphProto.
  std::string metadata_;
  std::string scope_;
  int64_t count_ = 0;
};

}  // namespace doppio::recognizer
