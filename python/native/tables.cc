// Kaldi's tables of matrices, vectors and lists of integers.

#include <nanobind/stl/unique_ptr.h>

#include <mutex>

#include "io/table.h"
#include "native/calls.h"

namespace doppio::python {
namespace {

using Value = std::variant<Matrix, DoubleMatrix, Vector, DoubleVector, std::vector<int32_t>>;
using AnyArray = nb::ndarray<nb::numpy>;

AnyArray ToAnyArray(Value value) {
  return std::visit([](auto& each) { return AnyArray(ToArray(std::move(each))); }, value);
}

Value EmptyValue(const std::string& kind) {
  if (kind == "matrix") return Matrix();
  if (kind == "double_matrix") return DoubleMatrix();
  if (kind == "vector") return Vector();
  if (kind == "double_vector") return DoubleVector();
  if (kind == "integers") return std::vector<int32_t>();
  Fail(ErrorKind::kBadSetting, "`kind` is '{}', but must be matrix, double_matrix, vector, double_vector or integers",
       kind);
}

// Reads entries as the type that the kind names, and gives them as a Value.
auto ReaderOf(const std::string& kind) {
  return std::visit(
      []<typename T>(const T&) {
        return +[](ByteReader& bytes, std::string_view range) -> io::table_core::Value {
          return std::make_shared<Value>(std::move(*static_cast<T*>(io::ReadTableValue<T>(bytes, range).get())));
        };
      },
      EmptyValue(kind));
}

// An open table, which Python's threads take turns on.
template <typename Core>
class Table : Pinned {
 public:
  Table(Context context, std::unique_ptr<Core> core) : context_(std::move(context)), core_(std::move(core)) {}

  template <typename Body>
  auto InTurn(Body body) {
    return Released(context_, [&] {
      const std::lock_guard lock(mutex_);
      if (!core_) Fail(ErrorKind::kBadSetting, "the table is closed");
      return body(*core_);
    });
  }

  // Without `finish`, a table that was being written leaves no file.
  void Close(bool finish) {
    Released(context_, [&] {
      const std::lock_guard lock(mutex_);
      const std::unique_ptr<Core> core = std::move(core_);
      if (!core || !finish) return;
      if constexpr (requires { core->Commit(); }) {
        core->Commit();
      } else {
        core->Close();
      }
    });
  }

 private:
  Context context_;
  std::mutex mutex_;
  std::unique_ptr<Core> core_;
};

using Sequence = Table<io::table_core::Sequence>;
using Lookup = Table<io::table_core::Lookup>;
using Sink = Table<io::table_core::Sink>;

template <typename Kind, typename Open>
std::unique_ptr<Kind> OpenTable(bool run_commands, Open open) {
  const Context context = MakeContext(1, false, run_commands);
  return std::make_unique<Kind>(context, Released(context, open));
}

std::optional<std::tuple<Text, AnyArray>> NextEntry(Sequence& table) {
  io::table_core::Entry entry;
  if (!table.InTurn([&](auto& core) { return core.Next(entry); })) return std::nullopt;
  return std::tuple(Text{entry.key}, ToAnyArray(std::move(*static_cast<Value*>(entry.value.get()))));
}

std::optional<AnyArray> FindEntry(Lookup& table, const Text& key) {
  std::optional<Value> value = table.InTurn([&](auto& core) {
    const auto* found = static_cast<const Value*>(core.Find(key.bytes));
    return found != nullptr ? std::optional(*found) : std::nullopt;
  });
  return value ? std::optional(ToAnyArray(std::move(*value))) : std::nullopt;
}

template <typename T, size_t kRank>
void WriteEntry(Sink& table, const Text& key, const ArrayIn<T, kRank>& array) {
  table.InTurn([&](auto& core) {
    auto value = Copied<T>(array);
    if (array.size() == 0) value = {};  // Kaldi has no matrix with only rows, or only columns.
    core.Write(key.bytes, [&](Writer& out) { io::TableFormat<decltype(value)>::WriteEntry(out, value); });
  });
}

}  // namespace

void DefineTables(nb::module_& module) {
  using namespace nb::literals;
  namespace core = io::table_core;
  nb::class_<Sequence>(module, "Reader").def("next", NextEntry).def("close", &Sequence::Close, "finish"_a);
  nb::class_<Lookup>(module, "Lookup").def("find", FindEntry, "key"_a).def("close", &Lookup::Close, "finish"_a);
  nb::class_<Sink>(module, "Sink")
      .def("write_matrix", WriteEntry<float, 2>, "key"_a, "array"_a)
      .def("write_double_matrix", WriteEntry<double, 2>, "key"_a, "array"_a)
      .def("write_vector", WriteEntry<float, 1>, "key"_a, "array"_a)
      .def("write_double_vector", WriteEntry<double, 1>, "key"_a, "array"_a)
      .def("write_integers", WriteEntry<int32_t, 1>, "key"_a, "array"_a)
      .def("close", &Sink::Close, "finish"_a);
  module.def(
      "open_reader",
      [](const Text& name, const std::string& kind, bool run_commands) {
        return OpenTable<Sequence>(run_commands, [&] { return core::Sequence::Open(name.bytes, ReaderOf(kind)); });
      },
      "rspecifier"_a, "kind"_a, "run_commands"_a);
  module.def(
      "open_lookup",
      [](const Text& name, const std::string& kind, bool run_commands) {
        return OpenTable<Lookup>(run_commands, [&] { return core::Lookup::Open(name.bytes, "", ReaderOf(kind)); });
      },
      "rspecifier"_a, "kind"_a, "run_commands"_a);
  module.def(
      "open_sink",
      [](const Text& name) { return OpenTable<Sink>(false, [&] { return core::Sink::Open(name.bytes); }); },
      "wspecifier"_a);
}

}  // namespace doppio::python
