// Kaldi's primitives, read from a binary or text stream. It never seeks, so pipes work.
//
// A type T is readable when `void Read(Reader&, T&)` exists beside it. Errors give the cause and the position;
// whoever opened the stream adds the file's name and the key.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/byte-reader.h"
#include "io/matrix.h"

namespace doppio {

class Reader {
 public:
  Reader(ByteReader& bytes, bool binary) : bytes_(bytes), binary_(binary) {}

  // Consumes the marker "\0B" if it is there, and takes the mode from that.
  static Reader Detect(ByteReader& bytes);

  bool binary() const { return binary_; }
  ByteReader& bytes() { return bytes_; }

  std::string ReadToken();
  std::string PeekToken();  // Empty at the end of the input.
  void Expect(std::string_view token);
  bool Accept(std::string_view token);  // Consumes the token if it is next.

  int32_t ReadInt();
  uint32_t ReadUnsigned();
  float ReadFloat();    // Takes either width.
  double ReadDouble();  // Takes either width.
  bool ReadBool();
  std::vector<int32_t> ReadIntList();                       // "[ 1 2 3 ]" in text
  std::vector<std::pair<int32_t, int32_t>> ReadPairList();  // "[ 1,2 3,4 ]" in text

  // Passes over white space in text mode, and returns the next byte or ByteReader::kEnd without consuming it.
  int PeekByte();

  // Exactly `size` bytes; fewer is a "truncated" error.
  void ReadRaw(void* destination, size_t size);

  // Fails unless `count` items of at least `bytes_each` bytes can still follow. Call it before allocating on the word
  // of a header.
  void CheckCount(int64_t count, size_t bytes_each, std::string_view what);

  // Fails with "expected <what>, found <what is next> at <position>", or says that the input is truncated.
  [[noreturn]] void Unexpected(std::string_view what);

 private:
  std::string_view PeekWord(std::string_view stops = "");
  template <typename Number>
  Number ReadTextNumber(std::string_view what);
  template <typename Number>
  bool AcceptSized(int size_byte, Number& value);
  template <typename Item>
  std::vector<Item> ReadBinaryList();
  void OpenBracket();

  ByteReader& bytes_;
  bool binary_;
};

inline void Read(Reader& in, int32_t& value) { value = in.ReadInt(); }
inline void Read(Reader& in, float& value) { value = in.ReadFloat(); }
inline void Read(Reader& in, double& value) { value = in.ReadDouble(); }
inline void Read(Reader& in, bool& value) { value = in.ReadBool(); }

// Each takes both precisions; matrices also take the three compressed forms.
void Read(Reader& in, Vector& vector);
void Read(Reader& in, DoubleVector& vector);
void Read(Reader& in, Matrix& matrix);
void Read(Reader& in, DoubleMatrix& matrix);

template <typename T>
T ReadValue(Reader& in) {
  T value{};
  Read(in, value);
  return value;
}

// Expects the token, then reads the value after it.
template <typename T>
T ReadField(Reader& in, std::string_view token) {
  in.Expect(token);
  return ReadValue<T>(in);
}

}  // namespace doppio
