// The loop of a tool that turns each value of a table into another.
#pragma once

#include <string>
#include <type_traits>
#include <variant>

#include "base/error.h"
#include "base/function-ref.h"
#include "io/table.h"
#include "nnet3bin/common/tally.h"

namespace doppio::nnet3bin {

struct Skipped {
  std::string reason;
};

template <typename T>
using Mapped = std::variant<T, Skipped>;

// `item` is a singular, such as "utterance". Errors get the file and the key, and skips are named and counted. The
// output appears only if some value was written.
template <typename In, typename Out = In>
void MapTable(const std::string& rspecifier, const std::string& wspecifier, const std::string& item,
              std::type_identity_t<FunctionRef<Mapped<Out>(const std::string& key, In& value)>> map) {
  io::TableWriter<Out> writer(wspecifier);
  io::TableReader<In> reader(rspecifier);
  Tally tally(rspecifier, item + "s");
  for (io::TableEntry<In>& entry : reader) {
    const Mapped<Out> result =
        WithContext(reader.origin() + ": " + item, entry.key, [&] { return map(entry.key, entry.value); });
    if (const auto* skipped = std::get_if<Skipped>(&result)) {
      tally.Skip(entry.key, skipped->reason);
      continue;
    }
    writer.Write(entry.key, std::get<Out>(result));
    tally.Done();
  }
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio::nnet3bin
