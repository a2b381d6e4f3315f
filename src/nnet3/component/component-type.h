// What makes a class a component type that config lines and model files can name. A type T has
//
//   static constexpr std::string_view kType;
//   struct Record;                  // All that a config line or a file says, in host memory:
//     void Declare(Fields&);                                 // its keys and tokens;
//     void Initialize(const Fields&, ParameterRandom&);      // optionally, what follows parsing a config line;
//     void Upgrade(const Fields&);                           // optionally, what follows reading a file.
//   explicit T(Record);             // Checks what the declaration cannot.
//   Record ToRecord() const;
//
// and derives from ComponentType<T, its base class>. One line in registry.cc then makes it known.
#pragma once

#include <memory>
#include <string>

#include "nnet3/component/component.h"
#include "nnet3/component/fields.h"
#include "nnet3/component/parameter-random.h"

namespace doppio {

template <typename T, typename Base>
class ComponentType : public Base {
 public:
  using Base::Base;

  std::string_view Type() const final { return T::kType; }
  std::unique_ptr<Component> Clone() const final { return std::make_unique<T>(self()); }

  void Write(Writer& out) const final {
    auto record = self().ToRecord();
    Fields fields;
    record.Declare(fields);
    fields.Write(out, T::kType);
  }

  std::string Info() const final {
    auto record = self().ToRecord();
    Fields fields;
    record.Declare(fields);
    return this->InfoLine(fields);
  }

 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

struct ComponentFactory {
  std::string_view type;
  std::string_view summary;
  std::unique_ptr<Component> (*from_config)(const ConfigLine& line, ParameterRandom& random);
  std::unique_ptr<Component> (*from_file)(Reader& in);  // The opening token has been read.
  std::vector<KeyDescription> (*keys)();
};

template <typename T>
typename T::Record ReadRecord(Reader& in) {
  typename T::Record record;
  Fields fields;
  record.Declare(fields);
  fields.Read(in, T::kType);
  if constexpr (requires { record.Upgrade(fields); }) record.Upgrade(fields);
  return record;
}

template <typename T>
ComponentFactory FactoryOf(std::string_view summary = "") {
  return {T::kType, summary,
          [](const ConfigLine& line, ParameterRandom& random) -> std::unique_ptr<Component> {
            typename T::Record record;
            Fields fields;
            record.Declare(fields);
            fields.Parse(line);
            if constexpr (requires { record.Initialize(fields, random); }) record.Initialize(fields, random);
            return std::make_unique<T>(std::move(record));
          },
          [](Reader& in) -> std::unique_ptr<Component> { return std::make_unique<T>(ReadRecord<T>(in)); },
          [] {
            typename T::Record record;
            Fields fields;
            record.Declare(fields);
            return fields.Keys();
          }};
}

}  // namespace doppio
