// The public function of each kernel, which calls the active back end's, and the table of the CPU's.

#include <cstddef>
#include <tuple>

#include "base/error.h"
#include "cudamatrix/device/backend.h"
#include "cudamatrix/device/kernel-list.h"

namespace doppio {
namespace {

template <typename... Parameters>
std::tuple<Parameters...> ParametersOf(void (*)(Parameters...));

template <typename Pointer, size_t kIndex>
using Parameter = std::tuple_element_t<kIndex, decltype(ParametersOf(Pointer()))>;

template <bool kTakesBf16, typename... Arguments>
void CheckTypes(const char* kernel, const Arguments&... arguments) {
  const auto refused = [](const auto& argument) {
    if constexpr (requires { argument.is_bf16(); }) return !kTakesBf16 && argument.is_bf16();
    return false;
  };
  if ((... || refused(arguments))) Fail(ErrorKind::kUnsupported, "the kernel {} takes no matrix in bf16", kernel);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses,performance-unnecessary-value-param)
#define DOPPIO_LIST_1(item, member) item(member, 0)
#define DOPPIO_LIST_2(item, member) DOPPIO_LIST_1(item, member), item(member, 1)
#define DOPPIO_LIST_3(item, member) DOPPIO_LIST_2(item, member), item(member, 2)
#define DOPPIO_LIST_4(item, member) DOPPIO_LIST_3(item, member), item(member, 3)
#define DOPPIO_LIST_5(item, member) DOPPIO_LIST_4(item, member), item(member, 4)
#define DOPPIO_LIST_6(item, member) DOPPIO_LIST_5(item, member), item(member, 5)
#define DOPPIO_LIST_7(item, member) DOPPIO_LIST_6(item, member), item(member, 6)
#define DOPPIO_LIST_8(item, member) DOPPIO_LIST_7(item, member), item(member, 7)
#define DOPPIO_LIST_9(item, member) DOPPIO_LIST_8(item, member), item(member, 8)
#define DOPPIO_PARAMETER(member, i) Parameter<decltype(cudamatrix::Kernels::member), i> p##i
#define DOPPIO_ARGUMENT(member, i) p##i

#define DOPPIO_DEFINE_OVERLOAD(name, arity, member, type)                                          \
  namespace cpu {                                                                                  \
  void name(DOPPIO_LIST_##arity(DOPPIO_PARAMETER, member));                                        \
  }                                                                                                \
  void name(DOPPIO_LIST_##arity(DOPPIO_PARAMETER, member)) {                                       \
    CheckTypes<cudamatrix::TakesBf16(#name)>(#name, DOPPIO_LIST_##arity(DOPPIO_ARGUMENT, member)); \
    cudamatrix::Backend& backend = cudamatrix::ActiveBackend();                                    \
    const cudamatrix::Turn turn(backend, #name);                                                   \
    backend.kernels().member(DOPPIO_LIST_##arity(DOPPIO_ARGUMENT, member));                        \
  }
#define DOPPIO_DEFINE(name, arity) DOPPIO_DEFINE_OVERLOAD(name, arity, name, )
DOPPIO_KERNELS(DOPPIO_DEFINE, DOPPIO_DEFINE_OVERLOAD)

const cudamatrix::Kernels& cudamatrix::CpuKernels() {
#define DOPPIO_ENTRY(name, ...) &doppio::cpu::name,
  static constexpr Kernels kKernels{DOPPIO_KERNELS(DOPPIO_ENTRY, DOPPIO_ENTRY)};
  return kKernels;
}
// NOLINTEND(bugprone-macro-parentheses,performance-unnecessary-value-param)

}  // namespace doppio
