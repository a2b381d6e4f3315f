#include "recognizer/folder/rescorer-files.h"

#include "base/error.h"
#include "io/file.h"
#include "wfst/fst-io.h"

namespace doppio::recognizer {

std::shared_ptr<const Rescorer> MakeRescorer(Fst grammar, const lang::NgramModel& whole,
                                             const wfst::SymbolTable& words) {
  return std::make_shared<Rescorer>(Rescorer{lang::GraphWordModel(std::move(grammar)),
                                             {whole, {words.Find("<s>").value(), words.Find("</s>").value()}, &words}});
}

// The second model can only choose among the paths that the search has kept.
void AdoptRescorer(std::shared_ptr<const Rescorer> rescorer, ModelParts& model) {
  constexpr float kLatticeBeam = 6;
  float& beam = model.streaming.search.lattice_beam;
  if (rescorer) beam = std::max(beam, kLatticeBeam);
  model.rescorer = std::move(rescorer);
}

std::shared_ptr<const Rescorer> ReadRescorer(const std::string& folder) {
  const std::string path = folder + "/rescore/G.fst";
  Fst before = wfst::ReadFst(path);
  return std::make_shared<Rescorer>(Rescorer{WithContext(path, [&] { return lang::GraphWordModel(std::move(before)); }),
                                             ReadObject<lang::ConstArpa>(folder + "/rescore/G.carpa")});
}

void WriteRescorer(io::FolderUpdate& folder, const Rescorer* rescorer) {
  if (rescorer == nullptr) {
    for (const char* name : {"rescore/G.fst", "rescore/G.carpa"}) folder.Remove(name);
    return;
  }
  folder.WriteBinary("rescore/G.fst", [&](Writer& out) { wfst::WriteFst(out, rescorer->before.graph()); });
  folder.WriteObject("rescore/G.carpa", rescorer->after, true);
}

}  // namespace doppio::recognizer
