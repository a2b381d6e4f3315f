// Kaldi's primitives, written to a binary or text stream.
//
// A type T is writable when `void Write(Writer&, const T&)` exists beside it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "io/matrix.h"

namespace doppio {

class ByteSink {
 public:
  virtual ~ByteSink() = default;
  virtual void Write(std::string_view bytes) = 0;
};

class StringSink final : public ByteSink {
 public:
  void Write(std::string_view bytes) override { bytes_ += bytes; }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

class Writer {
 public:
  Writer(ByteSink& sink, bool binary) : sink_(sink), binary_(binary) {}

  bool binary() const { return binary_; }

  void WriteMarker();  // "\0B" in binary mode, nothing in text.
  void WriteToken(std::string_view token);
  void WriteInt(int32_t value);
  void WriteUnsigned(uint32_t value);
  void WriteFloat(float value);
  void WriteDouble(double value);
  void WriteBool(bool value);
  void WriteIntList(std::span<const int32_t> list);
  void WritePairList(std::span<const std::pair<int32_t, int32_t>> list);
  void WriteRaw(std::string_view bytes) { sink_.Write(bytes); }
  void WriteRaw(const void* data, size_t size) { sink_.Write({static_cast<const char*>(data), size}); }
  void EndLine();  // A newline in text mode, nothing in binary.

 private:
  ByteSink& sink_;
  bool binary_;
};

inline void Write(Writer& out, int32_t value) { out.WriteInt(value); }
inline void Write(Writer& out, float value) { out.WriteFloat(value); }
inline void Write(Writer& out, double value) { out.WriteDouble(value); }
inline void Write(Writer& out, bool value) { out.WriteBool(value); }
void Write(Writer& out, const Vector& vector);
void Write(Writer& out, const DoubleVector& vector);
void Write(Writer& out, const Matrix& matrix);
void Write(Writer& out, const DoubleMatrix& matrix);

// The same, for use inside a class that has a Write of its own.
template <typename T>
void WriteObjectTo(Writer& out, const T& value) {
  Write(out, value);
}

template <typename T>
void WriteField(Writer& out, std::string_view token, const T& value) {
  out.WriteToken(token);
  Write(out, value);
}

}  // namespace doppio
