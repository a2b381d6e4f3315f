#include "base/message.h"

#include "base/context.h"

namespace doppio {

std::string RenderMessage(fmt::string_view format, fmt::format_args args) {
  const bool as_flags = !CurrentContext().tool.empty();
  std::string spelt;
  bool in_name = false;
  for (const char c : format) {
    if (c == '`') {
      in_name = !in_name;
      if (in_name && as_flags) spelt += "--";
    } else {
      spelt += in_name && as_flags && c == '_' ? '-' : c;
    }
  }
  return fmt::vformat(spelt, args);
}

}  // namespace doppio
