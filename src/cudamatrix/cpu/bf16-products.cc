// Products in bf16, by oneDNN, which uses AMX or AVX-512's dot products. Activations stay in fp32 in memory. Each
// thread rounds a block of spliced rows into a buffer in its cache and multiplies that, so a layer needs only a few
// shapes.

#include <algorithm>
#include <dnnl.hpp>
#include <map>
#include <tuple>

#include "base/error.h"
#include "base/integer-math.h"
#include "base/threads.h"
#include "cudamatrix/cpu/engines.h"
#include "cudamatrix/cpu/row-passes.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/host/packed-weights.h"
#include "cudamatrix/memory.h"

namespace doppio::cpu {
namespace {

using Type = dnnl::memory::data_type;
using Tag = dnnl::memory::format_tag;

constexpr int64_t kProductRows = 64;
constexpr int64_t kGradientRows = 256;

struct Library {
  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream{engine};
};

Library& ThisThreads() {
  thread_local Library library;
  return library;
}

// c = a * b, with a of m x k, and b packed. For a gradient c += a * b, with a stored transposed, and b plain.
class Matmul {
 public:
  // A primitive may run only on the thread that made it.
  static Matmul& Of(int64_t m, int64_t n, int64_t k, bool gradient) {
    thread_local std::map<std::tuple<int64_t, int64_t, int64_t, bool>, Matmul> made;
    return made.try_emplace({m, n, k, gradient}, m, n, k, gradient).first->second;
  }

  Matmul(int64_t m, int64_t n, int64_t k, bool gradient) {
    const OpenMpThreads alone(1);  // oneDNN asks for the count both when it makes a primitive and when it runs one.
    const dnnl::engine& engine = ThisThreads().engine;
    const dnnl::memory::desc a({m, k}, Type::bf16, gradient ? Tag::ba : Tag::ab);
    const dnnl::memory::desc b({k, n}, Type::bf16, gradient ? Tag::ab : Tag::any);
    const dnnl::memory::desc c({m, n}, Type::f32, Tag::ab);
    dnnl::post_ops after;
    if (gradient) after.append_sum();
    dnnl::primitive_attr attributes;
    attributes.set_post_ops(after);
#if DNNL_VERSION_MAJOR < 3
    const dnnl::matmul::primitive_desc chosen({a, b, c}, attributes, engine);
#else
    const dnnl::matmul::primitive_desc chosen(engine, a, b, c, attributes);
#endif
    primitive_ = dnnl::matmul(chosen);
    arguments_ = {{DNNL_ARG_SRC, {a, engine, nullptr}},
                  {DNNL_ARG_WEIGHTS, {chosen.weights_desc(), engine, nullptr}},
                  {DNNL_ARG_DST, {c, engine, nullptr}}};
  }

  size_t PackedFloats() const { return CeilDiv(arguments_.at(DNNL_ARG_WEIGHTS).get_desc().get_size(), sizeof(float)); }

  void Pack(const ProductJob& job, float* packed) {
    const OpenMpThreads alone(1);
    const int64_t stride = job.weights.row_stride();
    const dnnl::memory::desc layout(
        {job.depth(), job.out.cols()}, Type::f32,
        job.op == Transpose::kYes ? dnnl::memory::dims{1, stride} : dnnl::memory::dims{stride, 1});
    dnnl::memory from(layout, ThisThreads().engine, const_cast<float*>(job.weights.data()));
    dnnl::memory& to = arguments_.at(DNNL_ARG_WEIGHTS);
    to.set_data_handle(packed);
    dnnl::reorder(from, to).execute(ThisThreads().stream, from, to);
    ThisThreads().stream.wait();
  }

  void Run(void* a, void* b, float* c) {
    const OpenMpThreads alone(1);
    arguments_.at(DNNL_ARG_SRC).set_data_handle(a);
    arguments_.at(DNNL_ARG_WEIGHTS).set_data_handle(b);
    arguments_.at(DNNL_ARG_DST).set_data_handle(c);
    primitive_.execute(ThisThreads().stream, arguments_);
    ThisThreads().stream.wait();
  }

 private:
  dnnl::matmul primitive_;
  std::unordered_map<int, dnnl::memory> arguments_;
};

// The rows side by side, and zeros below them up to the height.
uint16_t* Rounded(Spliced pieces, int64_t cols, RowRange rows, int64_t height, CuArray<uint16_t>& storage) {
  uint16_t* const block = storage.Reserve(height * cols).data();
  uint16_t* next = block;
  for (const ConstCuSubMatrix& piece : pieces) {
    ConvertRowsToBf16(piece, rows, next, cols);
    next += piece.cols();
  }
  std::fill(block + rows.size() * cols, block + height * cols, 0);
  return block;
}

}  // namespace

Bf16Support FindBf16Support() {
  const auto has = [](dnnl_cpu_isa_t isa) { return (dnnl_get_effective_cpu_isa() & isa) == isa; };
  if (has(dnnl_cpu_isa_avx512_core_bf16)) return Bf16Support::kNative;
  return has(dnnl_cpu_isa_avx512_core) ? Bf16Support::kImitated : Bf16Support::kNone;
}

void Bf16Product(const ProductJob& job, RowsDone done) {
  const int64_t height = std::min(kProductRows, RoundUp<int64_t>(job.out.rows(), 16));
  const auto matmul = [&]() -> Matmul& { return Matmul::Of(height, job.out.cols(), job.depth(), false); };
  float* const packed =
      cudamatrix::PackedWeights::Find(job.weights, {job.op, Precision::kBf16, height}, matmul().PackedFloats(),
                                      [&](float* to) { matmul().Pack(job, to); });
  const int64_t grain = CeilDiv(ProductGrain(job.weights.shape().size()), height);
  ParallelFor(CeilDiv(job.out.rows(), height), grain, [&](int thread, int64_t begin, int64_t end) {
    thread_local CuArray<uint16_t> in;
    thread_local CuVector storage;
    float* const sums = storage.Reserve(height * job.out.cols()).data();
    for (int64_t block = begin; block < end; ++block) {
      const RowRange rows(job.out.shape(), block * height, std::min((block + 1) * height, job.out.rows()));
      matmul().Run(Rounded(job.in, job.depth(), rows, height, in), packed, sums);
      StoreRows(sums, job.bias, job.add, rows, job.out);
      done(thread, rows);
    }
  });
}

void Bf16Gradient(const GradientJob& job, RowsDone done) {
  const Shape shape = job.gradient.shape();
  const int64_t height = std::min(kGradientRows, RoundUp<int64_t>(job.out_deriv.rows(), 64));
  const int64_t blocks = CeilDiv(job.out_deriv.rows(), height);
  const int64_t grain = CeilDiv(ProductGrain(shape.size()), height);
  const int threads = NumPieces(blocks, grain);
  thread_local CuVector storage;
  const CuSubMatrix sums(storage.Reserve(threads * shape.size()).data(), {threads, shape.sequences, shape.cols});
  ParallelFor(blocks, grain, [&](int thread, int64_t begin, int64_t end) {
    thread_local CuArray<uint16_t> deriv;
    thread_local CuArray<uint16_t> in;
    std::fill_n(sums.Row(thread, 0), shape.size(), 0.0F);
    Matmul& matmul = Matmul::Of(shape.sequences, shape.cols, height, true);
    for (int64_t block = begin; block < end; ++block) {
      const RowRange rows(job.out_deriv.shape(), block * height, std::min((block + 1) * height, job.out_deriv.rows()));
      matmul.Run(Rounded({&job.out_deriv, 1}, shape.sequences, rows, height, deriv),
                 Rounded(job.in, shape.cols, rows, height, in), sums.Row(thread, 0));
      done(thread, rows);
    }
  });
  for (int thread = 0; thread < threads; ++thread) AddScaled(1, sums.Frames(thread, 1), job.gradient);
}

}  // namespace doppio::cpu
