#include "base/context.h"

#include <utility>

namespace doppio {
namespace {

thread_local const Context* current_context = nullptr;

}  // namespace

const Context& CurrentContext() {
  static const auto* const fallback = new Context;  // Never destroyed, since static objects may outlive it.
  return current_context != nullptr ? *current_context : *fallback;
}

ContextScope::ContextScope(const Context& context) : outer_(std::exchange(current_context, &context)) {}

ContextScope::~ContextScope() { current_context = outer_; }

}  // namespace doppio
