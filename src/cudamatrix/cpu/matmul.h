// oneDNN's matmul on one block of rows, on the calling thread. It uses AMX, or AVX-512's dot products, where the
// processor has them.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace doppio::cpu {

class Matmul {
 public:
  enum class Operands {
    kBf16,
    kWidenedBf16,  // The same results from the fp32 matmul, on any processor.
    kInt8,         // a is unsigned and b signed, and c has 32-bit integers.
  };

  // c = a * b, with a of m x k, and b packed. For a gradient c += a * b, with a stored transposed, and b plain.
  struct Problem {
    Operands operands;
    int64_t m;
    int64_t n;
    int64_t k;
    bool gradient = false;

    auto operator<=>(const Problem&) const = default;  // NOLINT(modernize-use-nullptr)
  };

  // This thread's, since a primitive may run only on the thread that made it.
  static Matmul& Of(const Problem& problem);

  explicit Matmul(const Problem& problem);
  ~Matmul();

  size_t PackedFloats() const;

  // A number that problems with the same n and k share if they pack b alike, as most do whatever their m.
  int64_t Packing() const;

  // b has floats, or for kInt8 bytes, with these strides.
  void Pack(const void* b, int64_t k_stride, int64_t n_stride, void* packed);

  void Run(const void* a, const void* b, void* c);

 private:
  struct Primitive;

  Problem problem_;
  std::unique_ptr<Primitive> primitive_;
};

// On AVX-512 without the instructions for bf16, oneDNN imitates them, slowly.
enum class Bf16Support { kNone, kImitated, kNative };
Bf16Support FindBf16Support();

// Whether the processor has AVX2, and neither VNNI nor AVX-512.
bool HasOnlyAvx2();

}  // namespace doppio::cpu
