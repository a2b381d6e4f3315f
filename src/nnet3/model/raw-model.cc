#include "nnet3/model/raw-model.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "hmm/transition-model.h"
#include "io/file.h"
#include "nnet3/component/registry.h"

namespace doppio {
namespace {

// Config lines, up to the next token.
std::vector<nnet3::Node> ReadNodes(ByteReader& bytes) {
  std::vector<nnet3::Node> nodes;
  for (std::string line;;) {
    while (bytes.Peek() == ' ' || bytes.Peek() == '\t') bytes.Skip(1);
    if (bytes.Peek() == '<') return nodes;
    if (!bytes.ReadLine(line) || bytes.Peek() == ByteReader::kEnd) {
      Fail("the model is truncated at byte {}, in its list of nodes", bytes.offset());
    }
    if (Trim(line).empty()) continue;
    nodes.push_back(WithContext("node line", line, [&] { return nnet3::ParseNode(ConfigLine(line)); }));
  }
}

std::vector<NamedComponent> ReadComponents(Reader& in) {
  const auto count = ReadField<int32_t>(in, "<NumComponents>");
  in.CheckCount(count, 1, "components");
  std::vector<NamedComponent> components;
  for (int32_t i = 0; i < count; ++i) {
    in.Expect("<ComponentName>");
    std::string name = in.ReadToken();
    std::unique_ptr<Component> component = WithContext("component", name, [&] { return ReadComponent(in); });
    components.push_back({std::move(name), std::move(component)});
  }
  return components;
}

}  // namespace

void ApplyConfig(std::span<const ConfigLine> lines, int32_t seed, Nnet& nnet) {
  ParameterRandom random(seed);
  std::vector<nnet3::Node> new_nodes;
  std::vector<NamedComponent> new_components;
  for (const ConfigLine& line : lines) {
    WithContext(line.location(), [&] {
      if (line.keyword() != "component") return new_nodes.push_back(nnet3::ParseNode(line));
      line.Require({"name", "type"});
      const std::string& name = line.GetName("name");
      auto component = WithContext("component", name, [&] { return MakeComponent(line, random); });
      new_components.push_back({name, std::move(component), line.location()});
    });
  }
  nnet.Edit([&](std::vector<nnet3::Node>& nodes, std::vector<NamedComponent>& components) {
    std::set<std::string> names;
    for (const nnet3::Node& node : new_nodes) names.insert(node.name);
    std::erase_if(nodes, [&](const nnet3::Node& node) { return names.contains(node.name); });
    nodes.insert(nodes.end(), new_nodes.begin(), new_nodes.end());

    names.clear();
    const auto num_old = std::ssize(components);
    for (NamedComponent& added : new_components) {
      const auto old = std::find_if(components.begin(), components.begin() + num_old,
                                    [&](const NamedComponent& named) { return named.name == added.name; });
      const bool replaces = names.insert(added.name).second && old != components.begin() + num_old;
      (replaces ? *old : components.emplace_back()) = std::move(added);
    }
  });
}

Nnet NnetFromConfigText(std::string text, int32_t seed) {
  Nnet nnet;
  ApplyConfig(ParseConfigText(std::move(text), "config"), seed, nnet);
  return nnet;
}

void Read(Reader& in, Nnet& nnet) {
  const std::string first = in.PeekToken();
  if (first == "component" || first.ends_with("-node"))
    Fail("this is a config file, not a model; run nnet3-init on it");
  if (first == "<TransitionModel>") ReadValue<hmm::TransitionModel>(in);
  if (in.PeekToken() == "<DIMENSION>") Fail("this is a GMM model, where a neural network is needed");
  in.Expect("<Nnet3>");
  std::vector<nnet3::Node> file_nodes = ReadNodes(in.bytes());
  std::vector<NamedComponent> file_components = ReadComponents(in);
  in.Expect("</Nnet3>");
  nnet.Edit([&](std::vector<nnet3::Node>& nodes, std::vector<NamedComponent>& components) {
    nodes = std::move(file_nodes);
    components = std::move(file_components);
  });
}

void Write(Writer& out, const Nnet& nnet) {
  out.WriteToken("<Nnet3>");
  out.WriteRaw("\n");
  for (const nnet3::Node& node : nnet.nodes()) out.WriteRaw(nnet3::ToString(node) + "\n");
  out.WriteRaw("\n");
  WriteField(out, "<NumComponents>", nnet.NumComponents());
  out.EndLine();
  for (int32_t i = 0; i < nnet.NumComponents(); ++i) {
    out.WriteToken("<ComponentName>");
    out.WriteToken(nnet.ComponentName(i));
    nnet.component(i).Write(out);
    out.EndLine();
  }
  out.WriteToken("</Nnet3>");
}

void CheckFinite(const Nnet& nnet) {
  for (int32_t i = 0; i < nnet.NumComponents(); ++i) {
    if (!nnet.component(i).IsFinite()) Fail("component '{}' holds NaN or infinite values", nnet.ComponentName(i));
  }
}

Nnet ReadNnet(const std::string& rxfilename) {
  Nnet nnet = ReadObject<Nnet>(rxfilename);
  WithContext(rxfilename, [&] { CheckFinite(nnet); });
  return nnet;
}

void WarnUnlessFinite(const Nnet& nnet, const std::string& rxfilename) {
  try {
    CheckFinite(nnet);
  } catch (const Error& error) {
    Warn("{}: {}", rxfilename, error.what());
  }
}

}  // namespace doppio
