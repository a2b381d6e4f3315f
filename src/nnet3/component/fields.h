// A component's keys, tokens, defaults and limits, declared once. Config lines, model files and nnet3-info all work
// from the declaration.
#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "io/matrix.h"
#include "io/reader.h"
#include "io/writer.h"
#include "nnet3/component/config-line.h"

namespace doppio {

inline constexpr int32_t kMaxDim = 1 << 24;
inline constexpr int32_t kMaxTimeOffset = 10000;

// A value that has a form of its own in files.
class CustomValue {
 public:
  virtual ~CustomValue() = default;
  virtual void ReadFrom(Reader& in) = 0;
  virtual void WriteTo(Writer& out) const = 0;
};

// A key of config lines, for the reference page.
struct KeyDescription {
  std::string key;
  std::string default_value;  // "required"; or empty if there is none, or the help explains it.
  std::string help;
};

class Field {
 public:
  using Target = std::variant<int32_t*, float*, double*, bool*, std::string*, std::vector<int32_t>*, Vector*,
                              DoubleVector*, Matrix*, DoubleMatrix*, CustomValue*>;

  Field(Target target, std::string_view key, std::string_view token, std::string_view help)
      : target_(target), key_(key), token_(token), help_(help) {}

  // In config lines.
  Field& Required() { return Set(required_, true); }
  Field& DefaultsTo(const int32_t& other) { return Set(default_source_, &other); }

  // Limits, which hold for files too.
  Field& AtLeast(double low) { return Set(low_, low); }
  Field& Between(double low, double high) { return AtLeast(low).Set(high_, high); }
  Field& Positive() { return AtLeast(0).Set(low_excluded_, true); }
  Field& Dimension() { return Between(1, kMaxDim); }
  Field& Divides(const int32_t& other) { return Dimension().Set(multiple_, &other); }
  Field& OneOf(std::vector<std::string_view> choices) { return Set(choices_, std::move(choices)); }

  // In files. A late field is always written, but old files lack it.
  Field& Late() { return Set(may_be_absent_, true); }
  Field& WrittenIf(bool condition) { return Late().Set(written_, condition); }
  Field& ReadOnly() { return WrittenIf(false); }
  Field& BareToken() { return WrittenIf(*std::get<bool*>(target_)).Set(bare_, true); }  // Present means true.
  Field& AlsoReadAs(std::string_view token) { return Set(old_token_, token); }

 private:
  friend class Fields;

  template <typename T>
  Field& Set(T& member, std::type_identity_t<T> value) {
    member = std::move(value);
    return *this;
  }

  void Parse(const ConfigLine& line);
  void ReadValueFrom(Reader& in);
  void Check();
  std::string ValueText() const;

  Target target_;
  std::string_view key_;
  std::string_view token_;
  std::string_view old_token_;
  std::string_view help_;
  const int32_t* default_source_ = nullptr;
  const int32_t* multiple_ = nullptr;
  double low_ = -std::numeric_limits<double>::infinity();
  double high_ = std::numeric_limits<double>::infinity();
  std::vector<std::string_view> choices_;
  bool low_excluded_ = false;
  bool required_ = false;
  bool may_be_absent_ = false;
  bool written_ = true;
  bool bare_ = false;
  bool given_ = false;
};

class Fields {
 public:
  // As a token: the value follows the previous field's, as the second number of "<RankInOut> 20 80" does.
  static constexpr std::string_view kSameToken = "<>";

  // In file order. The variables' values at the time of parsing or reading are the defaults.
  template <typename T>
  Field& Add(T& variable, std::string_view key, std::string_view token, std::string_view help) {
    return fields_.emplace_back(&variable, key, token, help);
  }

  // Only in config lines.
  template <typename T>
  Field& Key(T& variable, std::string_view key, std::string_view help) {
    return Add(variable, key, "", help);
  }

  // Only in files.
  template <typename T>
  Field& Stored(T& variable, std::string_view token) {
    return Add(variable, "", token, "");
  }

  // A field of old files, which is read and dropped.
  template <typename T>
  void Obsolete(std::string_view token) {
    Stored(std::get<T>(dropped_.emplace_back(T{})), token).ReadOnly();
  }

  // A token without a value.
  void Marker(std::string_view token) { Stored(std::get<bool>(dropped_.emplace_back(true)), token).BareToken(); }

  // The line may also have the keys in `others`, which the caller reads.
  void Parse(const ConfigLine& line, std::span<const std::string> others = {});

  // Reads from after "<type>" up to and including "</type>".
  void Read(Reader& in, std::string_view type);
  void Write(Writer& out, std::string_view type) const;

  // Whether the config line had this key, or the file this token.
  bool Given(std::string_view key_or_token) const;

  // The value of a declared setting, as nnet3-info shows it.
  std::string ValueText(std::string_view key_or_token) const;

  // ", key=value" for every setting that is stored.
  std::string Describe() const;

  std::vector<KeyDescription> Keys() const;

 private:
  std::deque<Field> fields_;
  std::deque<std::variant<float, double, bool, Vector>> dropped_;
};

}  // namespace doppio
