#include "cudamatrix/cpu/matmul.h"

#include <array>
#include <dnnl.hpp>
#include <map>

#include "base/integer-math.h"
#include "base/threads.h"
#include "cudamatrix/cpu/row-passes.h"
#include "cudamatrix/memory.h"

namespace doppio::cpu {
namespace {

using Type = dnnl::memory::data_type;
using Tag = dnnl::memory::format_tag;

struct Library {
  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream{engine};
};

Library& ThisThreads() {
  thread_local Library library;
  return library;
}

void* Widened(const void* values, int64_t count, CuVector& storage) {
  Widen(static_cast<const uint16_t*>(values), storage.Reserve(count));
  return storage.View().data();
}

}  // namespace

struct Matmul::Primitive {
  dnnl::matmul matmul;
  std::unordered_map<int, dnnl::memory> arguments;
};

Matmul& Matmul::Of(const Problem& problem) {
  thread_local std::map<Problem, Matmul> made;
  return made.try_emplace(problem, problem).first->second;
}

Matmul::Matmul(const Problem& problem) : problem_(problem) {
  const OpenMpThreads alone(1);  // oneDNN asks for the count both when it makes a primitive and when it runs one.
  const dnnl::engine& engine = ThisThreads().engine;
  const auto [operands, m, n, k, gradient] = problem;
  const bool int8 = operands == Operands::kInt8;
  const Type real = operands == Operands::kBf16 ? Type::bf16 : Type::f32;
  const dnnl::memory::desc a({m, k}, int8 ? Type::u8 : real, gradient ? Tag::ba : Tag::ab);
  const dnnl::memory::desc b({k, n}, int8 ? Type::s8 : real, gradient ? Tag::ab : Tag::any);
  const dnnl::memory::desc c({m, n}, int8 ? Type::s32 : Type::f32, Tag::ab);
  dnnl::post_ops after;
  if (gradient) after.append_sum();
  dnnl::primitive_attr attributes;
  attributes.set_post_ops(after);
#if DNNL_VERSION_MAJOR < 3
  const dnnl::matmul::primitive_desc chosen({a, b, c}, attributes, engine);
#else
  const dnnl::matmul::primitive_desc chosen(engine, a, b, c, attributes);
#endif
  primitive_ = std::make_unique<Primitive>(Primitive{dnnl::matmul(chosen),
                                                     {{DNNL_ARG_SRC, {a, engine, nullptr}},
                                                      {DNNL_ARG_WEIGHTS, {chosen.weights_desc(), engine, nullptr}},
                                                      {DNNL_ARG_DST, {c, engine, nullptr}}}});
}

Matmul::~Matmul() = default;

size_t Matmul::PackedFloats() const {
  return CeilDiv(primitive_->arguments.at(DNNL_ARG_WEIGHTS).get_desc().get_size(), sizeof(float));
}

int64_t Matmul::Packing() const {
  Problem usual = problem_;
  usual.m = 64;
  const auto layout = [](const Matmul& matmul) { return matmul.primitive_->arguments.at(DNNL_ARG_WEIGHTS).get_desc(); };
  return layout(Of(usual)) == layout(*this) ? usual.m : problem_.m;
}

void Matmul::Pack(const void* b, int64_t k_stride, int64_t n_stride, void* packed) {
  const OpenMpThreads alone(1);
  const dnnl::memory::desc layout({problem_.k, problem_.n}, problem_.operands == Operands::kInt8 ? Type::s8 : Type::f32,
                                  dnnl::memory::dims{k_stride, n_stride});
  dnnl::memory from(layout, ThisThreads().engine, const_cast<void*>(b));
  dnnl::memory& to = primitive_->arguments.at(DNNL_ARG_WEIGHTS);
  to.set_data_handle(packed);
  dnnl::reorder(from, to).execute(ThisThreads().stream, from, to);
  ThisThreads().stream.wait();
  if (problem_.operands != Operands::kWidenedBf16) return;
  thread_local CuArray<uint16_t> storage;
  const CuSubVector values(static_cast<float*>(packed), PackedFloats());
  uint16_t* const rounded = storage.Reserve(values.size()).data();
  LoadRowsAsBf16(AsRow(values), {AsRow(values).shape(), 0, 1}, rounded, 0);
  Widen(rounded, values);
}

void Matmul::Run(const void* a, const void* b, void* c) {
  const OpenMpThreads alone(1);
  void* left = const_cast<void*>(a);
  void* right = const_cast<void*>(b);
  if (problem_.operands == Operands::kWidenedBf16) {
    thread_local std::array<CuVector, 2> storage;
    left = Widened(left, problem_.m * problem_.k, storage[0]);
    if (problem_.gradient) right = Widened(right, problem_.k * problem_.n, storage[1]);
  }
  primitive_->arguments.at(DNNL_ARG_SRC).set_data_handle(left);
  primitive_->arguments.at(DNNL_ARG_WEIGHTS).set_data_handle(right);
  primitive_->arguments.at(DNNL_ARG_DST).set_data_handle(c);
  primitive_->matmul.execute(ThisThreads().stream, primitive_->arguments);
  ThisThreads().stream.wait();
}

Bf16Support FindBf16Support() {
  const auto has = [](dnnl_cpu_isa_t isa) { return (dnnl_get_effective_cpu_isa() & isa) == isa; };
  if (has(dnnl_cpu_isa_avx512_core_bf16)) return Bf16Support::kNative;
  return has(dnnl_cpu_isa_avx512_core) ? Bf16Support::kImitated : Bf16Support::kNone;
}

bool HasOnlyAvx2() { return dnnl_get_effective_cpu_isa() == dnnl_cpu_isa_avx2; }

}  // namespace doppio::cpu
